// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A recording's files, under their limit. It removes none but those named as it names them. */
final class LmRecordFolder {
  private static final int FILES = 16;
  private static final long MOST_FILE_BYTES = 256 << 20;
  private static final Pattern OWN =
      Pattern.compile("\\d{8}T\\d{6}Z-\\p{XDigit}{8}-\\d{6,}\\.lmrec");
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  final Path path;
  final long fileBytes;
  private final long limitBytes;
  private Path latest;

  LmRecordFolder(Path path, long limitBytes) {
    this.path = path;
    this.limitBytes = limitBytes;
    fileBytes = Math.min(limitBytes / FILES, MOST_FILE_BYTES);
  }

  OutputStream create(long timeMs, long run, long sequence) throws IOException {
    Files.createDirectories(path);
    makeRoom();
    String name = String.format(Locale.ROOT, "%s-%08x-%06d.lmrec",
        STAMP.format(Instant.ofEpochMilli(timeMs)), (int) run, sequence);
    latest = path.resolve(name);
    return Files.newOutputStream(latest, StandardOpenOption.CREATE_NEW);
  }

  /** A file that has been removed still takes writes, which nobody could read. */
  void checkLatest() throws IOException {
    if (Files.notExists(latest)) {
      throw new NoSuchFileException(latest.toString());
    }
  }

  void replaceTotals(LocalDate day, long run, LmRecordEvent.Fields records) throws IOException {
    String name = String.format(Locale.ROOT, "%s-%08x.lmtotals", day, (int) run);
    Path draft = Files.createDirectories(path.resolve("totals")).resolve("." + name);
    try (LmRecordFile file = new LmRecordFile(Files.newOutputStream(draft))) {
      records.write(file);
      file.flush();
    }
    Files.move(draft, draft.resolveSibling(name), StandardCopyOption.ATOMIC_MOVE);
  }

  /** A full disk leaves empty files, and those go too. */
  private void makeRoom() throws IOException {
    List<Path> newestFirst;
    try (Stream<Path> files = Files.list(path)) {
      newestFirst = files.filter(file -> OWN.matcher(file.getFileName().toString()).matches())
                        .sorted(Comparator.reverseOrder())
                        .collect(Collectors.toList());
    }
    long bytes = fileBytes;
    for (Path file : newestFirst) {
      long size = file.toFile().length();
      bytes += size;
      if (bytes > limitBytes || size == 0) {
        Files.deleteIfExists(file);
      }
    }
  }
}
