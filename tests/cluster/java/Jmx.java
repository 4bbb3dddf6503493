// SPDX-License-Identifier: Apache-2.0
package leftmost.tests;

import java.util.Arrays;
import java.util.Collections;
import javax.management.Attribute;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Does what jconsole does: HOST:PORT BEAN (ATTRIBUTE=BOOLEAN | OPERATION [STRING]...). */
public final class Jmx {
  public static void main(String[] args) throws Exception {
    JMXServiceURL url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://" + args[0] + "/jmxrmi");
    try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
      MBeanServerConnection server = connector.getMBeanServerConnection();
      ObjectName bean = new ObjectName(args[1]);
      String[] assignment = args[2].split("=");
      if (assignment.length == 2) {
        server.setAttribute(bean, new Attribute(assignment[0], Boolean.valueOf(assignment[1])));
        return;
      }
      Object[] values = Arrays.copyOfRange(args, 3, args.length);
      String[] types =
          Collections.nCopies(values.length, String.class.getName()).toArray(new String[0]);
      System.out.println(server.invoke(bean, args[2], values, types));
    }
  }
}
