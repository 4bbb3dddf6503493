// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;

/**
 * The control socket: a server of net/, which outlives each core. jni/server.c has the other halves
 * of the native methods, and calls those below them from the server's own thread.
 */
final class LmServer {
  private static final long FILE_TIMEOUT_S = 10;

  private final LmHost host;
  private final LmSupervisor supervisor;
  private final LmKeptFile file;

  /** The address of a struct server; only the native methods read it. */
  private final long server;

  /** The group and the file's path may be empty. Throws IllegalStateException with the cause. */
  LmServer(LmHost host, LmSupervisor supervisor, LmKeptFile file, String socket, String group) {
    this.host = host;
    this.supervisor = supervisor;
    this.file = file;
    server = start(LmText.pack(socket, group, file.name()));
  }

  private native long start(byte[] socketGroupAndFile);

  /** Context: it serves no core, no call follows, and neither the gate nor S is held. */
  native void stop();

  /** Context: one at a time. */
  native void serve(LmCore core);

  /** Waits for the query in progress. Context: one at a time. */
  native void serveNone(byte[] cause);

  /** Empty if the last reload went well. */
  native void setReloadError(byte[] text);

  private byte[] log(boolean warning, byte[] line) {
    if (warning) {
      LmHost.LOG.warn("leftmost: {}", LmText.text(line));
    } else {
      LmHost.LOG.info("leftmost: {}", LmText.text(line));
    }
    return null;
  }

  private byte[] messageOf(Throwable thrown) {
    return LmText.pack(Objects.toString(thrown.getMessage(), thrown.toString()));
  }

  private byte[] setEnabled(boolean enabled) {
    supervisor.setEnabled(enabled);
    return null;
  }

  /** "leftmost off" and a failover both wait for the command that is in progress. */
  private byte[] briefly(Callable<byte[]> use) throws IOException {
    FutureTask<byte[]> task = new FutureTask<>(use);
    Thread thread = new Thread(task, "leftmost sysctl --save");
    thread.setDaemon(true);
    thread.start();
    try {
      return task.get(FILE_TIMEOUT_S, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause().getMessage(), e.getCause());
    } catch (TimeoutException | InterruptedException e) {
      task.cancel(true);
      throw new IOException("no answer from " + file.name() + " in " + FILE_TIMEOUT_S + " s", e);
    }
  }

  private byte[] readSysctl() throws IOException {
    return briefly(file::read);
  }

  private byte[] writeSysctl(byte[] text) throws IOException {
    briefly(() -> {
      file.write(text);
      return null;
    });
    String error = supervisor.saved(text);
    if (error != null) {
      throw new IOException(error);
    }
    return null;
  }

  /** The name that its user gave it, and the limit of Hadoop's that holds it. It takes no lock. */
  private byte[] describe(byte[] name) {
    ApplicationId id = ApplicationId.fromString(LmText.text(name));
    RMApp submitted = host.context().getRMApps().get(id);
    LmApp app = supervisor.peek(id);
    return LmText.pack(submitted == null ? "" : Objects.toString(submitted.getName(), ""),
        app == null ? "" : Objects.toString(app.whyHeld(), ""));
  }
}
