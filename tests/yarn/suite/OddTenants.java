// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTagWithNamespace;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.nodeAttribute;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.nodePartition;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.NodeAttributeOpCode;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.ResourceSizing;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;

/** Users whose submissions and asks are drawn at random from what the protocol can carry. */
final class OddTenants {
  private static final String LONG = "n".repeat(300);
  private static final int MOST_APPS = 12;

  private final Rig rig;
  private final Random random;
  private final List<RMApp> apps = new ArrayList<>();

  OddTenants(Rig rig, Random random) {
    this.rig = rig;
    this.random = random;
  }

  @SafeVarargs
  private <T> T any(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private boolean seldom() {
    return random.nextInt(8) == 0;
  }

  private <T> Stream<T> some(int most, Supplier<T> each) {
    return Stream.generate(each).limit(random.nextInt(most + 1));
  }

  private String word() {
    return seldom() ? any("", " ", " x", LONG, "n".repeat(248), "a\tb", "é😀", "*", "a=b", "a/b/c",
               "/", "root", "state", "leftmost-unlisted")
                    : any("x", "y", "z");
  }

  private String queue() {
    return seldom() ? "root."
            + "q.".repeat(any(29, 30, 31)) + "q"
                    : any("a", "b", "root.a", "p." + word(), "root.p." + word(), word(),
                        "p." + word() + "." + word(), "root." + word() + "." + word());
  }

  private int count() {
    return seldom() ? any(0, -1, 100_000) : 1 + random.nextInt(4);
  }

  private Resource size() {
    return seldom() ? any(Rig.slots(0), Resource.newInstance(1, 4), Resource.newInstance(8192, 0))
                    : Rig.slots(any(1, 1, 2));
  }

  private int priority() {
    return seldom() ? any(-1, Integer.MIN_VALUE, Integer.MAX_VALUE) : random.nextInt(3);
  }

  private long allocationId() {
    return seldom() ? any(-1L, Long.MIN_VALUE + 1, Long.MAX_VALUE) : random.nextInt(4);
  }

  private String tag() {
    return any("leftmost.gang=2", "leftmost.gang=" + any("1", "3", "8388608", "0"),
        "leftmost.limit=" + any(1, Integer.MAX_VALUE), "leftmost.kind=" + any("k", "a b"), "plain");
  }

  private AbstractConstraint[] constraints(int depth) {
    return some(seldom() ? 10 : 2, () -> constraint(depth + 1)).toArray(AbstractConstraint[] ::new);
  }

  private AbstractConstraint constraint(int depth) {
    String scope = seldom() ? any("rack", "row") : "node";
    String[] words = some(seldom() ? 10 : 2, this::word).toArray(String[] ::new);
    return switch (random.nextInt(depth < 2 ? 7 : 5)) {
      case 0, 1, 2 -> PlacementConstraints.targetCardinality(scope, any(0, 0, 1, -1),
          any(0, 1, -1, Integer.MAX_VALUE),
          allocationTagWithNamespace(any("self", "all", "not-self", word()), words));
      case 3 -> PlacementConstraints.targetNodeAttribute(
          scope, any(NodeAttributeOpCode.values()), nodeAttribute(any("model", word()), words));
      case 4 -> PlacementConstraints.targetIn(scope, nodePartition(any("", "gpu", word())));
      case 5 -> PlacementConstraints.and(constraints(depth));
      default -> PlacementConstraints.or(constraints(depth));
    };
  }

  void submit() {
    ApplicationSubmissionContext context =
        rig.application(queue(), some(2, this::tag).toArray(String[] ::new));
    context.setUnmanagedAM(!seldom());
    context.setPriority(Priority.newInstance(priority()));
    RMApp app;
    try {
      app = rig.submit(context, any("ann", "bob", "first.last", LONG, "é😀"));
    } catch (Rig.Refused byHadoop) {
      return;
    }
    if (!Rig.isScheduled(app)) {
      return;
    }
    apps.add(app);
    if (context.getUnmanagedAM()) {
      rig.start(app).taskMs = any(-1, 2000, 20_000);
    }
    if (apps.size() > MOST_APPS) {
      end(apps.remove(0));
    }
  }

  void ask() {
    if (rig.masters.isEmpty()) {
      return;
    }
    SimMaster master = rig.masters.get(random.nextInt(rig.masters.size()));
    for (int i = random.nextInt(3); i >= 0; i--) {
      if (random.nextBoolean()) {
        askByPlace(master);
      } else {
        askByConstraint(master);
      }
    }
    if (seldom()) {
      any(master.refused, master.allowed).add(any(Rig.host(0), "/rack0", word()));
    }
    try {
      master.call();
    } catch (RuntimeException refused) {
      // It goes to the master alone. The test sees to it that the scheduler is none the worse.
    }
  }

  private void askByPlace(SimMaster master) {
    int priority = priority();
    long id = allocationId();
    for (String place : List.of(any(Rig.host(1), word()), "/rack0", ResourceRequest.ANY)) {
          if (random.nextInt(3) > 0) {
            ResourceRequest ask = master.ask(priority, place, size(), count());
            ask.setAllocationRequestId(id);
            ask.setRelaxLocality(!seldom());
            ask.setNodeLabelExpression(seldom() && place.equals(ResourceRequest.ANY) ? "gpu" : "");
          }
        }
    }

    private void askByConstraint(SimMaster master) {
      String[] tags = some(seldom() ? 20 : 2, () -> any(word(), "t" + random.nextInt(20)))
                          .distinct()
                          .toArray(String[] ::new);
      SchedulingRequest request = master.constrain(allocationId(), 1, constraint(0), tags);
      request.setPriority(Priority.newInstance(priority()));
      request.setResourceSizing(seldom() ? null : ResourceSizing.newInstance(count(), size()));
      if (seldom()) {
        request.setExecutionType(ExecutionTypeRequest.newInstance(ExecutionType.OPPORTUNISTIC));
      }
      if (seldom()) {
        request.setPlacementConstraint(null);
      }
    }

    private void end(RMApp app) {
      rig.masters.removeIf(master -> master.id.getApplicationId().equals(app.getApplicationId()));
      rig.send(new RMAppEvent(app.getApplicationId(), RMAppEventType.KILL, "Its turn is over."));
      rig.await("the kill",
          () -> !rig.scheduler().getSchedulerApplications().containsKey(app.getApplicationId()));
    }

    void endAll() {
      apps.forEach(this::end);
    }
  }
