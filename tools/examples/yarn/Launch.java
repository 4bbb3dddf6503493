// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.URL;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Describes a container that runs with the examples' jar on its class path. */
final class Launch {
  /** The variable through which a master learns where the jar is. */
  static final String JAR_VARIABLE = "EXAMPLES_JAR";

  private Launch() {}

  static String java(String mainClass, String arguments) {
    // Two shells read the command, and a nested class has a "$" in its name.
    return "$JAVA_HOME/bin/java -Xmx128m '" + mainClass.replace("$", "\\$") + "' " + arguments;
  }

  static ContainerLaunchContext context(Configuration conf, String jar, String command)
      throws IOException {
    Path path = new Path(jar);
    FileStatus file = path.getFileSystem(conf).getFileStatus(path);
    LocalResource copy =
        LocalResource.newInstance(URL.fromPath(file.getPath()), LocalResourceType.FILE,
            LocalResourceVisibility.APPLICATION, file.getLen(), file.getModificationTime());
    String[] hadoop = conf.getTrimmedStrings(YarnConfiguration.YARN_APPLICATION_CLASSPATH,
        YarnConfiguration.DEFAULT_YARN_APPLICATION_CLASSPATH);

    Map<String, String> environment = new HashMap<>();
    environment.put(JAR_VARIABLE, file.getPath().toString());
    environment.put("CLASSPATH", "examples.jar:" + String.join(":", hadoop));
    return ContainerLaunchContext.newInstance(Collections.singletonMap("examples.jar", copy),
        environment, Collections.singletonList(command + " ><LOG_DIR>/output 2>&1"), null, null,
        null);
  }
}
