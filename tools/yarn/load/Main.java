// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/** The jar's command: yarn jar leftmost-yarn.jar load. */
public final class Main {
  private static volatile boolean interrupted;

  private final Options options;
  private final Topology topology;

  /** Null without --html. */
  private OutputStream page;

  /** Both are null with --rm. */
  private OwnRm rm;
  private Scheduler scheduler;

  private Main(Options options) throws IOException {
    this.options = options;
    topology = new Topology(options);
  }

  public static void main(String[] args) {
    // Hadoop's clients would log each connection. What fails reaches us as an exception.
    LogManager.getLoggerRepository().setThreshold(Level.OFF);
    CompletableFuture<Integer> status = new CompletableFuture<>();
    // A signal ends the run in good order.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      if (!status.isDone()) {
        interrupted = true;
        Runtime.getRuntime().halt(status.join());
      }
    }));
    try {
      status.complete(command(args));
    } finally {
      status.complete(Failure.FAILED);
    }
    System.exit(status.join());
  }

  private static int command(String[] args) {
    try {
      boolean named = args.length > 0 && args[0].equals("load");
      if (!named && !Arrays.equals(args, new String[] {"--help"})) {
        throw Failure.usage("the jar's one command is \"load\"");
      }
      Options options = new Options(Arrays.copyOfRange(args, named ? 1 : 0, args.length));
      if (options.help) {
        System.out.println(Options.USAGE);
        return 0;
      }
      return new Main(options).run();
    } catch (Failure e) {
      Console.complain(e.getMessage());
      if (e.status == Failure.USAGE) {
        Console.say("Try 'yarn jar leftmost-yarn.jar load --help'.");
      }
      return e.status;
    } catch (IOException | InterruptedException e) {
      Console.complain(e.toString());
      return Failure.FAILED;
    }
  }

  private int run() throws IOException, InterruptedException {
    if (options.rm != null) {
      Configuration conf = OwnSite.read(options.rm, new YarnConfiguration());
      openPage();
      return drive(new Link(conf, options.reconnectS));
    }
    OwnSite site = new OwnSite(options);
    openPage();
    scheduler = site.scheduler;
    rm = new OwnRm(options);
    try {
      rm.start(site, topology, options.jvm);
      return drive(new Link(site.conf, 0));
    } finally {
      rm.stop();
    }
  }

  /** It is opened first, so that a bad path does not waste a run. */
  private void openPage() {
    if (options.html == null) {
      return;
    }
    Page.prepare();
    try {
      page = Files.newOutputStream(options.html);
    } catch (IOException e) {
      throw new Failure("cannot write " + options.html + ": " + e.getClass().getSimpleName());
    }
  }

  private int drive(Link link) throws IOException, InterruptedException {
    Claim claim = new Claim(link);
    Load load = new Load(options, topology, link, claim.take(options.force));
    Driver driver = new Driver(load, rm, () -> interrupted);
    try {
      driver.run();
      new Audit(load).run();
      String fault = rm == null ? null : rm.fault();
      if (fault != null) {
        load.books.error(fault);
      }
      report(load, driver);
    } finally {
      load.pace.stop(rm == null ? link.patienceNs : 0);
      if (rm == null) {
        leave(claim, load.books);
      }
    }
    if (load.books.allRejected()) {
      throw new Failure("every application was rejected; name queues that exist with --queues");
    }
    if (driver.search != null && !driver.found) {
      throw new Failure(options.grow > 0 ? "even the first nodes were not kept busy"
                                         : "no rate kept within the bound");
    }
    return load.books.errors() > 0 ? Failure.FAILED : 0;
  }

  private static void leave(Claim claim, Books books) throws InterruptedException {
    try {
      claim.clear();
    } catch (Failure e) {
      books.error("cannot clean up, which the next run will do: " + e.getMessage());
    }
  }

  private void report(Load load, Driver driver) throws IOException {
    Result result = new Result(load, driver, scheduler);
    if (options.json) {
      result.printJson();
    } else {
      result.printText();
    }
    if (System.out.checkError()) {
      throw new Failure("cannot write to standard output");
    }
    if (page != null) {
      try (OutputStream out = page) {
        out.write(Page.draw(driver.timeline, driver.best, load.books, scheduler));
      } catch (IOException e) {
        throw new Failure("cannot write " + options.html);
      }
    }
  }
}
