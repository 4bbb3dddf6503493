// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.util.Arrays;
import java.util.HashSet;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Submits a master and prints the application's id. */
public final class Submit extends Configured implements Tool {
  private static final String USAGE =
      "Usage: Submit [-Dqueue=NAME] [-Dtags=TAG,...] JAR MASTER-CLASS [ARGUMENT]...\n"
      + "JAR is the examples' jar, on a file system that every node can read.";

  @Override
  public int run(String[] args) throws Exception {
    if (args.length < 2) {
      System.err.println(USAGE);
      return 2;
    }
    String command =
        Launch.java(args[1], String.join(" ", Arrays.copyOfRange(args, 2, args.length)));
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(getConf());
      yarn.start();
      ApplicationSubmissionContext app = yarn.createApplication().getApplicationSubmissionContext();
      app.setApplicationName(args[1]);
      app.setQueue(getConf().get("queue", YarnConfiguration.DEFAULT_QUEUE_NAME));
      app.setApplicationTags(new HashSet<>(getConf().getTrimmedStringCollection("tags")));
      app.setResource(Resource.newInstance(Master.CONTAINER_MB, 1));
      app.setMaxAppAttempts(1);
      app.setAMContainerSpec(Launch.context(getConf(), args[0], command));
      System.out.println(yarn.submitApplication(app));
    }
    return 0;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new YarnConfiguration(), new Submit(), args));
  }
}
