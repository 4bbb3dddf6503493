// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * A small file of leftmost's, on any of Hadoop's file systems. Context: no S, and a thread that may
 * block for minutes, unless the file is local.
 */
final class LmKeptFile {
  /** One byte past LM_SYSCTL_MAX_BYTES, so that the parser refuses what is too long. */
  private static final int MOST_READ = (16 << 20) + 1;

  private final Configuration conf;
  private final String name;

  /** Null if there is none. A path with no scheme is local, as the allocation file's is. */
  private final Path path;

  /** The name is empty if there is none. */
  LmKeptFile(Configuration conf, String name) {
    this.conf = conf;
    this.name = name;
    Path named = name.isEmpty() ? null : new Path(name);
    path = named == null || named.toUri().getScheme() != null
        ? named
        : new Path("file", null, new File(name).getAbsolutePath());
  }

  String name() {
    return name;
  }

  boolean isNamed() {
    return path != null;
  }

  LmKeptFile withSuffix(String suffix) {
    return isNamed() ? new LmKeptFile(conf, name + suffix) : this;
  }

  /**
   * A thread acts as the caller of the RPC that it serves, or that started it. That user has no
   * ticket here, and Hadoop would keep a FileSystem for each call.
   */
  private static <T> T asResourceManager(PrivilegedExceptionAction<T> action) throws IOException {
    try {
      return UserGroupInformation.getLoginUser().doAs(action);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(stopping.toString());
    }
  }

  /** With no checksum beside it, so that an operator may edit a local one. */
  private FileSystem system() throws IOException {
    FileSystem system = path.getFileSystem(conf);
    return system instanceof LocalFileSystem ? ((LocalFileSystem) system).getRaw() : system;
  }

  /** A file that is missing is empty. */
  byte[] read() throws IOException {
    return isNamed() ? asResourceManager(this::fetch) : new byte[0];
  }

  private byte[] fetch() throws IOException {
    FileSystem system = system();
    try {
      byte[] text = new byte[(int) Math.min(system.getFileStatus(path).getLen(), MOST_READ)];
      try (FSDataInputStream in = system.open(path)) {
        in.readFully(text);
      }
      return text;
    } catch (FileNotFoundException e) {
      return new byte[0];
    }
  }

  /** A reader finds the old file or the new, wherever a rename is atomic. */
  void write(byte[] text) throws IOException {
    asResourceManager(() -> {
      replace(text);
      return null;
    });
  }

  /** For a copy, which is no reason to fail. */
  void keep(byte[] text) {
    try {
      if (!Arrays.equals(read(), text)) {
        write(text);
      }
    } catch (IOException | RuntimeException e) {
      LmHost.LOG.warn("leftmost cannot write {}: {}", name, e.toString());
    }
  }

  private void replace(byte[] text) throws IOException {
    FileSystem system = system();
    Path draft = new Path(path.getParent(), "." + path.getName() + "." + UUID.randomUUID());
    try {
      try (FSDataOutputStream out = system.create(draft, false)) {
        out.write(text);
        out.hsync();
      }
      if (system instanceof RawLocalFileSystem) {
        // Hadoop's own overwrite would delete the old file first.
        RawLocalFileSystem local = (RawLocalFileSystem) system;
        Files.move(local.pathToFile(draft).toPath(), local.pathToFile(path).toPath(),
            StandardCopyOption.ATOMIC_MOVE);
      } else {
        // Unlike FileSystem, FileContext does not fill in the host of hdfs:///name.
        FileContext.getFileContext(system.getUri(), conf)
            .rename(
                system.makeQualified(draft), system.makeQualified(path), Options.Rename.OVERWRITE);
      }
    } finally {
      system.delete(draft, false);
    }
  }
}
