// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;

/**
 * One file of a recording, as tools/record/recording.proto defines it. Generated classes would
 * suit only one release of Hadoop's protobuf, so fields are written by number.
 *
 * <p>Context: the recorder's thread.
 */
final class LmRecordFile implements Closeable {
  private static final String MAGIC = "leftmost recording 2\n";
  private static final int LENGTH_DELIMITED = 2;

  /** The fields of a Record. */
  private static final int TIME = 1;
  private static final int RESTATED = 2;
  private static final int NAME = 4;

  private final OutputStream stream;
  private final OutputStream buffer;
  private final CRC32 checksum = new CRC32();
  private long checksumBytes;

  /** Into the buffer, and the checksum. */
  private final CodedOutputStream out;
  private final Map<Object, Integer> ids = new HashMap<>();
  private final ByteArrayOutputStream eventBytes = new ByteArrayOutputStream();

  /** The fields of the event that is being put together. */
  final CodedOutputStream event = CodedOutputStream.newInstance(eventBytes);

  LmRecordFile(OutputStream stream) throws IOException {
    this.stream = stream;
    buffer = new BufferedOutputStream(stream, 1 << 16);
    out = CodedOutputStream.newInstance(new CheckedOutputStream(buffer, checksum));
    out.writeRawBytes(MAGIC.getBytes(StandardCharsets.US_ASCII));
  }

  /** The id of the thing's name, which is defined on first use. */
  int id(Object thing) throws IOException {
    Integer id = ids.get(thing);
    if (id == null) {
      String text = thing.toString();
      id = ids.size() + 1;
      ids.put(thing, id);
      int size =
          CodedOutputStream.computeUInt32Size(1, id) + CodedOutputStream.computeStringSize(2, text);
      out.writeUInt32NoTag(sizeOfMessage(NAME, size));
      begin(out, NAME, size);
      out.writeUInt32(1, id);
      out.writeString(2, text);
      seal();
    }
    return id;
  }

  /** Leaves the field out for null, and for an empty string. */
  void name(int field, Object thing) throws IOException {
    if (thing != null && !"".equals(thing)) {
      event.writeUInt32(field, id(thing));
    }
  }

  void text(int field, String text) throws IOException {
    if (text != null) {
      event.writeString(field, text);
    }
  }

  void flag(int field, boolean set) throws IOException {
    if (set) {
      event.writeBool(field, true);
    }
  }

  void packed(int field, long[] values, int nr) throws IOException {
    int size = 0;
    for (int i = 0; i < nr; i++) {
      size += CodedOutputStream.computeInt64SizeNoTag(values[i]);
    }
    if (nr > 0) {
      begin(event, field, size);
    }
    for (int i = 0; i < nr; i++) {
      event.writeInt64NoTag(values[i]);
    }
  }

  /** A message of two strings. */
  void pair(int field, String first, String second) throws IOException {
    begin(event, field,
        CodedOutputStream.computeStringSize(1, first)
            + CodedOutputStream.computeStringSize(2, second));
    event.writeString(1, first);
    event.writeString(2, second);
  }

  private static void begin(CodedOutputStream to, int field, int size) throws IOException {
    to.writeTag(field, LENGTH_DELIMITED);
    to.writeUInt32NoTag(size);
  }

  private static int sizeOfMessage(int field, int size) {
    return CodedOutputStream.computeTagSize(field) + CodedOutputStream.computeUInt32SizeNoTag(size)
        + size;
  }

  /** Writes a Record that has the event in this field; with 0, one that has none. */
  void finish(int field, long timeMs, boolean restated) throws IOException {
    event.flush();
    byte[] bytes = eventBytes.toByteArray();
    eventBytes.reset();
    out.writeUInt32NoTag(CodedOutputStream.computeInt64Size(TIME, timeMs)
        + (restated ? CodedOutputStream.computeBoolSize(RESTATED, true) : 0)
        + (field == 0 ? 0 : sizeOfMessage(field, bytes.length)));
    out.writeInt64(TIME, timeMs);
    if (restated) {
      out.writeBool(RESTATED, true);
    }
    if (field != 0) {
      out.writeByteArray(field, bytes);
    }
    seal();
  }

  private void seal() throws IOException {
    out.flush();
    int sum = (int) checksum.getValue();
    buffer.write(
        new byte[] {(byte) sum, (byte) (sum >> 8), (byte) (sum >> 16), (byte) (sum >> 24)});
    checksumBytes += Integer.BYTES;
  }

  long bytes() {
    return out.getTotalBytesWritten() + checksumBytes;
  }

  void flush() throws IOException {
    buffer.flush();
  }

  /** What has not been flushed is lost. */
  @Override
  public void close() throws IOException {
    stream.close();
  }
}
