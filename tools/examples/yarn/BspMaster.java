// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A bulk-synchronous job: workers sum Leibniz's series for pi, and meet at a barrier after each
 * superstep. Those that have started hold their containers until the last one comes, so two such
 * jobs can deadlock. Nothing here knows of gangs: submit it with the tag leftmost.gang=WORKERS.
 *
 * <p>Argument: the number of workers.
 */
public final class BspMaster extends Master {
  private static final int SUPERSTEPS = 10;
  private static final long TERMS_PER_STEP = 100_000;

  private final int size;

  private BspMaster(int size) {
    this.size = size;
  }

  @Override
  String work() throws Exception {
    List<Link> workers = new ArrayList<>();
    ask(size);
    for (int rank = 0; rank < size; rank++) {
      workers.add(startWorker(granted.take(), Worker.class, rank + " " + size));
    }
    double pi = 0;
    for (int step = 0; step < SUPERSTEPS; step++) {
      pi += barrier(workers);
    }
    return String.format(Locale.ROOT, "%d workers make pi %.5f", size, pi);
  }

  /** Waits for every worker's part, then lets them all go on. */
  private static double barrier(List<Link> workers) throws IOException {
    double sum = 0;
    for (Link worker : workers) {
      sum += worker.in.readDouble();
    }
    for (Link worker : workers) {
      worker.out.writeBoolean(true);
    }
    return sum;
  }

  public static void main(String[] args) {
    new BspMaster(Integer.parseInt(args[0])).run();
  }

  /** Takes every size-th term, from its rank on. */
  public static final class Worker {
    public static void main(String[] args) throws IOException {
      Link master = Link.toMaster(args);
      long term = Long.parseLong(args[2]);
      int size = Integer.parseInt(args[3]);
      for (int step = 1; step <= SUPERSTEPS; step++) {
        double part = 0;
        for (; term < step * TERMS_PER_STEP; term += size) {
          part += (term % 2 == 0 ? 4.0 : -4.0) / (2 * term + 1);
        }
        master.out.writeDouble(part);
        master.in.readBoolean();
      }
    }
  }
}
