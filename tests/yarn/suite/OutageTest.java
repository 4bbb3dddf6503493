// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ResourceManagers come and go, on two hosts, and the file system that they share may be down. */
class OutageTest extends RigTest {
  /** As HDFS is: it refuses calls, or its client retries for minutes. */
  public static final class Remote extends RawLocalFileSystem {
    static final Set<String> CALLERS = ConcurrentHashMap.newKeySet();
    static volatile boolean refuses;
    static volatile CountDownLatch back;

    @Override
    public URI getUri() {
      return URI.create("remote:///");
    }

    @Override
    public FileStatus getFileStatus(org.apache.hadoop.fs.Path path) throws IOException {
      CALLERS.add(UserGroupInformation.getCurrentUser().getUserName());
      if (refuses) {
        throw new IOException("not up yet");
      }
      try {
        back.await();
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
      return super.getFileStatus(path);
    }
  }

  private Path file;

  @BeforeEach
  void stopQueueA() throws IOException {
    file = Files.writeString(folder.resolve("knobs"), "queue.root.a.state = stopped\n");
    Remote.refuses = false;
    Remote.back = new CountDownLatch(0);
    Remote.CALLERS.clear();
  }

  private void startOn(String host, String queues) throws Exception {
    if (rig != null) {
      rig.close();
    }
    boot(1, 8, queues, LmKnobs.SYSCTL_FILE + "=remote://" + file,
        "fs.remote.impl=" + Remote.class.getName(), LmKnobs.STATE_DIR + "=" + folder.resolve(host),
        LmKnobs.SOCKET + "=" + folder.resolve("control"));
  }

  private String leftmost(String word) throws Exception {
    return command(word, "--socket", folder.resolve("control").toString());
  }

  private void awaitState(String state) {
    rig.await("the file", () -> Inside.knob(rig.supervisor(), "queue.root.a.state").equals(state));
  }

  @Test
  void aFileThatCannotBeReadAtStartIsTriedAgain() throws Exception {
    Remote.refuses = true;
    startOn("one", TWO_QUEUES);
    rig.start("a");
    Remote.refuses = false;
    awaitState("stopped");
  }

  @Test
  void aStartDoesNotWaitForTheFileAndUsesTheLastThatItSaw() throws Exception {
    startOn("one", TWO_QUEUES);
    awaitState("stopped");
    Remote.back = new CountDownLatch(1);
    startOn("one", TWO_QUEUES);
    rig.reload(TWO_QUEUES);
    assertRejected("root.a is stopped", rig.application("a"));
    assertContains("no answer from remote:", leftmost("status"));
    Files.writeString(file, "");
    Remote.back.countDown();
    awaitState("running");
  }

  @Test
  void aRefreshReadsAsTheResourceManagerAndNotAsItsCaller() throws Exception {
    startOn("one", TWO_QUEUES);
    Files.writeString(file, "");
    UserGroupInformation.createRemoteUser("admin").doAs((PrivilegedExceptionAction<?>) () -> {
      rig.reload(TWO_QUEUES);
      return null;
    });
    awaitState("running");
    assertEquals(Set.of(UserGroupInformation.getLoginUser().getUserName()), Remote.CALLERS);
  }

  private void awaitSharedSwitch(String position) {
    Path shared = folder.resolve("knobs.switch");
    rig.await("the switch", () -> {
      try {
        return Files.readString(shared).contains("Z " + position);
      } catch (IOException notYet) {
        return false;
      }
    });
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void offAndOnEachLastOnBothHosts(String queues) throws Exception {
    startOn("one", queues);
    leftmost("off");
    awaitSharedSwitch("off");
    startOn("two", queues);
    rig.await("stock", () -> !bean.isEnabled());
    assertContains("switched off", leftmost("status"));
    leftmost("on");
    awaitSharedSwitch("on");
    assertRejected("root.a is stopped", rig.application("a"));
    startOn("one", queues);
    rig.await("leftmost", bean::isEnabled);
  }

  @Test
  void anOffInAnOutageLastsAndIsSharedLater() throws Exception {
    startOn("one", TWO_QUEUES);
    Remote.refuses = true;
    leftmost("off");
    startOn("one", TWO_QUEUES);
    assertEquals("stock", bean.getMode());
    Remote.refuses = false;
    awaitSharedSwitch("off");
  }
}
