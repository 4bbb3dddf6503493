// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.ClassUtil;

/** A ResourceManager in a process of its own, so that its CPU can be told from ours. */
final class OwnRm {
  private static final long STOP_S = 30;

  private final Path folder;
  private final boolean keep;
  private Process process;
  private BufferedReader replies;

  OwnRm(Options options) throws IOException {
    keep = options.keep != null;
    if (keep && Files.exists(options.keep)) {
      throw new Failure("--keep needs a new folder, and " + options.keep + " exists");
    }
    folder =
        (keep ? Files.createDirectories(options.keep) : Files.createTempDirectory("leftmost-load"))
            .toAbsolutePath();
  }

  void start(OwnSite site, Topology topology, List<String> jvm) throws IOException {
    site.write(folder, topology);
    List<String> command = new ArrayList<>();
    // Ctrl-C must spare it, since load then still compares the books.
    Collections.addAll(command, "sh", "-c", "trap '' INT; exec \"$@\"", "sh");
    command.add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Dlog4j.configuration=leftmost/load/log4j.properties");
    command.add("-Dleftmost.log=" + folder.resolve("resourcemanager.log"));
    command.add("-Djava.net.preferIPv4Stack=true");
    command.addAll(jvm);
    Collections.addAll(command, RmMain.class.getName(), keep ? "" : folder.toString());
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("CLASSPATH", classPath());
    process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    replies =
        new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
    JsonNode state = ask();
    if (state.has(RmMain.FAULT)) {
      throw new Failure(state.get(RmMain.FAULT).asText());
    }
  }

  /** Our own, without its folders: those hold the settings of the real cluster. */
  private String classPath() {
    List<String> entries = new ArrayList<>();
    Collections.addAll(entries, System.getProperty("java.class.path").split(File.pathSeparator));
    entries.removeIf(entry -> !new File(entry).isFile());
    entries.add(0, ClassUtil.findContainingJar(OwnRm.class));
    entries.add(0, folder.toString());
    return String.join(File.pathSeparator, entries);
  }

  private JsonNode ask() throws IOException {
    try {
      process.getOutputStream().write('\n');
      process.getOutputStream().flush();
    } catch (IOException e) {
      // It has ended, and may have said why.
    }
    for (String line; (line = replies.readLine()) != null;) {
      if (line.startsWith(RmMain.REPLY)) {
        return new ObjectMapper().readTree(line.substring(RmMain.REPLY.length()));
      }
      Console.say(line);
    }
    throw new Failure("the ResourceManager has ended; --keep FOLDER would keep its log");
  }

  Cpu cpu() throws IOException {
    JsonNode state = ask();
    return new Cpu(state.get(RmMain.CPU).asDouble(), state.get(RmMain.GC).asDouble(),
        state.get(RmMain.THREAD).asDouble(), state.get(RmMain.LOCK).asDouble(),
        state.get(RmMain.LOCK_CPU).asDouble());
  }

  /** What has gone wrong within leftmost, or null. */
  String fault() throws IOException {
    return ask().path(RmMain.FAULT).textValue();
  }

  void stop() throws IOException, InterruptedException {
    if (process != null) {
      IOUtils.closeStream(process.getOutputStream());
      if (!process.waitFor(STOP_S, TimeUnit.SECONDS)) {
        process.destroyForcibly().waitFor();
      }
    }
    if (!keep) {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }
}
