// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;

/**
 * Runs one worker whose container holds only what its current phase needs.
 *
 * <p>Arguments: a MEGABYTES:SECONDS pair for each phase. Sizes are multiples of the scheduler's
 * increment, as it would round any other.
 */
public final class ResizingMaster extends Master {
  private static final long NO_MORE_PHASES = 0;

  private final String phases;

  private ResizingMaster(String phases) {
    this.phases = phases;
  }

  @Override
  String work() throws Exception {
    ask(1);
    Container container = granted.take();
    Link worker = startWorker(container, Worker.class, phases);
    List<Long> sizes = new ArrayList<>();
    for (long mb = worker.in.readLong(); mb != NO_MORE_PHASES; mb = worker.in.readLong()) {
      if (mb != container.getResource().getMemorySize()) {
        container = resize(container, mb);
      }
      sizes.add(container.getResource().getMemorySize());
      worker.out.writeBoolean(true);
    }
    return "megabytes in each phase: " + sizes;
  }

  private Container resize(Container container, long mb) throws Exception {
    Resource now = container.getResource();
    boolean grow = mb > now.getMemorySize();
    ContainerUpdateType type =
        grow ? ContainerUpdateType.INCREASE_RESOURCE : ContainerUpdateType.DECREASE_RESOURCE;
    scheduler.requestContainerUpdate(container,
        UpdateContainerRequest.newInstance(container.getVersion(), container.getId(), type,
            Resource.newInstance(mb, now.getVirtualCores()), null));

    // Shrinking is answered at once, and growing when the node has room. The answer has a new
    // version, which the next request must quote.
    Container updated = resized.take();

    // The ResourceManager tells the node of shrinking, and the node refuses to hear it twice.
    // Growth is for the master to pass on, or it expires.
    if (grow) {
      nodes.updateContainerResource(updated);
    }
    return updated;
  }

  public static void main(String[] args) {
    new ResizingMaster(String.join(" ", args)).run();
  }

  /** Sleeps in place of work. A real one frees memory before it asks for less. */
  public static final class Worker {
    public static void main(String[] args) throws Exception {
      Link master = Link.toMaster(args);
      for (int i = 2; i < args.length; i++) {
        String[] phase = args[i].split(":");
        master.out.writeLong(Long.parseLong(phase[0]));
        master.in.readBoolean(); // paused until the container has that size
        Thread.sleep(Long.parseLong(phase[1]) * 1000);
      }
      master.out.writeLong(NO_MORE_PHASES);
    }
  }
}
