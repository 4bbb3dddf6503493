// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A capacity tree means the same in a ResourceManager as it does to "leftmost check". */
class TranslationTest extends RigTest {
  private static final int SLOTS = 100;
  private static final String TREE = "root.queues=a,b root.a.queues=x,y ";
  private static final String PERCENTS = TREE + "root.a.capacity=80 root.b.capacity=20 "
      + "root.a.x.capacity=25 root.a.y.capacity=75 ";

  private double number(String queue, String knob) {
    return Double.parseDouble(Inside.knob(rig.supervisor(), "queue." + queue + "." + knob));
  }

  @ParameterizedTest
  @ValueSource(strings = {PERCENTS + "root.a.x.user-limit-factor=2 root.a.y.ordering-policy=fair",
                   PERCENTS + DOMINANT + "root.a.x.minimum-user-limit-percent=25",
                   PERCENTS + "root.b.user-limit-factor=3 root.b.maximum-capacity=50",
                   PERCENTS + "root.ordering-policy=priority-utilization root.b.priority=2",
                   TREE + "root.a.capacity=[memory=61440,vcores=60] "
                       + "root.b.capacity=[memory=40960,vcores=40] "
                       + "root.a.x.capacity=[memory=10240,vcores=10] "
                       + "root.a.y.capacity=[memory=20480,vcores=20]"})
  void
  eachQueueHasTheSameSettings(String queues) throws Exception {
    boot(4, SLOTS / 4, queues);
    rig.run(2);
    Path file = Files.writeString(folder.resolve("queues.txt"),
        Stream.of(queues.trim().split("\\s+"))
            .map(line -> "yarn.scheduler.capacity." + line + "\n")
            .collect(Collectors.joining()));
    JsonNode checked = new ObjectMapper().readTree(command("check", file.toString(), "--json"));
    assertEquals(5, checked.get("queues").size());
    for (JsonNode queue : checked.get("queues")) {
      String name = queue.get("name").asText();
      double userMax =
          queue.get("user_max").asDouble() + queue.get("user_max_mb").asDouble() / (SLOTS * 1024);
      assertEquals(queue.get("policy").asText(),
          Inside.knob(rig.supervisor(), "queue." + name + ".policy"), name);
      assertEquals(queue.get("weight").asDouble(), number(name, "weight"), 0.01, name);
      assertEquals(queue.get("rank").asDouble(), number(name, "rank"), name);
      assertEquals(queue.get("user_min").asDouble(), number(name, "user_min"), 1e-6, name);
      // Hadoop rounds a user's limit up to whole containers.
      assertEquals(userMax, number(name, "user_max"), 1.001 / SLOTS, name);
    }
  }
}
