// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.util.YarnVersionInfo;

/** Checks that this ResourceManager can run the core, and loads the native library. */
public final class LmLibrary {
  private static final String NAME = "libleftmost-yarn.so";

  /** Of the loaded library; a JVM loads one for good. */
  private static volatile String version = "";

  private LmLibrary() {}

  static String version() {
    return version;
  }

  /** A null path means the library in the jar. Throws IllegalStateException with the cause. */
  static synchronized void load(String path, Class<?> stock) {
    checkHadoop(YarnVersionInfo.getVersion());
    checkOverride(stock);
    if (!version.isEmpty()) {
      return;
    }
    try {
      if (path == null) {
        loadFromJar(NAME);
      } else {
        System.load(Paths.get(path).toAbsolutePath().toString());
      }
      String packed = resourceText("version");
      if (!LmCore.version().equals(packed)) {
        throw new IOException("it is version " + LmCore.version() + ", and the jar " + packed);
      }
      version = packed;
    } catch (IOException | LinkageError e) {
      throw new IllegalStateException("cannot load the native library (" + e + "). On another "
              + "platform, or if java.io.tmpdir is noexec, set " + LmKnobs.LIBRARY + " to a " + NAME
              + " built for this host",
          e);
    }
  }

  /** From now on a crash of this process leaves its time on the first file. */
  static synchronized void markCrashes(File last, File before) {
    File folder = last.getParentFile();
    if (!folder.mkdirs() && !folder.canWrite()) {
      LmHost.LOG.warn("leftmost cannot write in {}, so it cannot count crashes; set {}", folder,
          LmKnobs.STATE_DIR);
    }
    LmCore.markCrashes(LmText.pack(last.getPath(), before.getPath()));
  }

  static void checkHadoop(String hadoop) {
    if (!hadoop.matches("3\\.[345]\\..*") || hadoop.matches("3\\.3\\.0\\b.*")) {
      throw new IllegalStateException("this jar is for Hadoop 3.3.1 to 3.5, not " + hadoop);
    }
  }

  /** A package-private method is overridden only from within its own class loader. */
  private static void checkOverride(Class<?> stock) {
    if (LmLibrary.class.getClassLoader() != stock.getClassLoader()) {
      throw new IllegalStateException("the jar is not in " + stock.getSimpleName()
          + "'s class loader, so its override is not in effect; put it on the ResourceManager's "
          + "own class path");
    }
  }

  /** The library finds those that it needs beside itself. Once mapped, the files can go. */
  public static void loadFromJar(String library) throws IOException {
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + machine() + "/";
    String[] names = resourceText(platform + "index").split("\\s+");
    Path folder = Files.createTempDirectory("leftmost");
    try {
      for (String name : names) {
        try (InputStream in = open(platform + name)) {
          Files.copy(in, folder.resolve(name));
        }
      }
      System.load(folder.resolve(library).toAbsolutePath().toString());
    } finally {
      for (String name : names) {
        Files.deleteIfExists(folder.resolve(name));
      }
      Files.delete(folder);
    }
  }

  /** As uname -m spells it. */
  private static String machine() {
    String arch = System.getProperty("os.arch");
    return arch.equals("amd64") ? "x86_64" : arch;
  }

  private static String resourceText(String name) throws IOException {
    try (BufferedReader in =
             new BufferedReader(new InputStreamReader(open(name), StandardCharsets.UTF_8))) {
      return in.lines().collect(Collectors.joining(" "));
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream in = LmLibrary.class.getResourceAsStream("/leftmost/" + name);
    if (in == null) {
      throw new IOException("the jar has no leftmost/" + name);
    }
    return in;
  }
}
