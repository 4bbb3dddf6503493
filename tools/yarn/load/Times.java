// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import com.codahale.metrics.Reservoir;
import com.codahale.metrics.UniformReservoir;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Durations: a random sample of them, and the exact greatest. Context: any thread. */
final class Times {
  private static final int SAMPLE = 100_000;

  private final Reservoir sample = new UniformReservoir(SAMPLE);
  private long mostNs;

  synchronized void add(long ns) {
    sample.update(ns);
    mostNs = Math.max(mostNs, ns);
  }

  /** The sample, and the greatest. */
  synchronized LongStream values() {
    long[] values = sample.getSnapshot().getValues();
    if (values.length > 0) {
      values[values.length - 1] = mostNs;
    }
    return Arrays.stream(values);
  }

  /** In nanoseconds. */
  synchronized double quantile(double part) {
    return part == 1 ? mostNs : sample.getSnapshot().getValue(part);
  }
}
