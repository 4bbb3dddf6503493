// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

/**
 * Keeps a queue busy until it is killed.
 *
 * <p>Arguments: how many tasks to ask for, and how many seconds each sleeps. With 0 seconds they
 * last for ever; otherwise each one granted is asked for again.
 */
public final class Filler extends Master {
  private final int tasks;
  private final int seconds;

  private Filler(int tasks, int seconds) {
    this.tasks = tasks;
    this.seconds = seconds;
  }

  @Override
  String work() throws Exception {
    ask(tasks);
    while (true) {
      start(granted.take(), "sleep " + (seconds > 0 ? seconds : "1h"));
      ask(seconds > 0 ? 1 : 0);
    }
  }

  public static void main(String[] args) {
    new Filler(Integer.parseInt(args[0]), Integer.parseInt(args[1])).run();
  }
}
