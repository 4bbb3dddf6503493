// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.AllocationFileLoaderService;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.xml.sax.SAXException;

/**
 * The settings that a core has, or would have if it were switched on, as the texts of the files.
 *
 * <p>Context: the recorder's thread.
 */
final class LmRecordSettings {
  private static final String CAPACITY = "yarn.scheduler.capacity.";

  /** Only what bears on scheduling: the rest of yarn-site.xml may hold secrets. */
  private static final Pattern SITE = Pattern.compile("yarn\\.(scheduler\\.|resource-types"
      + "|resourcemanager\\.(scheduler\\.(class|monitor)|monitor\\.capacity|nodemanagers\\.heartbeat"
      + "|placement-constraints\\.handler|reservation-system\\.enable)"
      + "|cluster\\.max-application-priority|node-labels\\.enabled).*");

  /** These name this machine's files, or have a place of their own. */
  private static final Pattern LEFT_OUT = Pattern.compile(
      "yarn\\.scheduler\\.(capacity\\.|configuration\\."
      + "|fair\\.allocation\\.file|leftmost\\.(socket|library|record|sysctl|state-dir|enabled)).*");

  private final LmHost host;
  private final LmSupervisor supervisor;

  private Configuration properties;
  private Object allocations;
  private String site;
  private String queues;
  private List<Object> last;

  LmRecordSettings(LmHost host, LmSupervisor supervisor) {
    this.host = host;
    this.supervisor = supervisor;
  }

  /** Returns null if nothing has changed, unless it is asked for regardless. */
  LmRecordEvent take(boolean regardless) {
    refreshFiles();
    Map<String, String> knobs = new TreeMap<>();
    boolean deciding =
        supervisor.run(m -> knobs.putAll(LmText.unpack(m.core.knobsOf(LmCore.LAYER_LIVE))));
    if (!deciding) {
      knobs.putAll(LmText.unpack(supervisor.liveKnobs()));
    }
    String saved = LmText.text(supervisor.savedKnobs());
    String scheduler = deciding ? "leftmost" : host.stock.getSimpleName();
    List<Object> now = Arrays.asList(scheduler, site, queues, knobs, saved);
    if (now.equals(last) && !regardless) {
      return null;
    }
    last = now;
    return new LmRecordEvent(LmRecordEvent.SETTINGS, null, file -> {
      file.text(1, scheduler);
      file.text(2, site);
      file.text(3, queues);
      for (Map.Entry<String, String> knob : knobs.entrySet()) {
        file.pair(4, knob.getKey(), knob.getValue());
      }
      file.text(5, saved);
    });
  }

  private void refreshFiles() {
    Configuration conf = host.properties();
    Object loaded = host.scheduler instanceof FairScheduler
        ? ((FairScheduler) host.scheduler).getAllocationConfiguration()
        : null;
    if (conf == properties && loaded == allocations) {
      return;
    }
    properties = conf;
    allocations = loaded;
    try {
      // The defaults of this release go into both, since a replay may replace either.
      Map<String, String> inEffect = host.propertiesInEffect();
      site = asXml(
          name -> SITE.matcher(name).matches() && !LEFT_OUT.matcher(name).matches(), inEffect);
      queues =
          loaded == null ? asXml(name -> name.startsWith(CAPACITY), inEffect) : allocationFile();
    } catch (IOException | ParserConfigurationException | SAXException | TransformerException e) {
      LmRecorder.LOG.warn("The queues' present settings cannot be recorded: {}", e.toString());
    }
  }

  private String asXml(Predicate<String> wanted, Map<String, String> inEffect) throws IOException {
    Configuration part = new Configuration(false);
    for (Map.Entry<String, String> entry : properties) {
      if (wanted.test(entry.getKey())) {
        part.set(entry.getKey(), properties.get(entry.getKey()));
      }
    }
    inEffect.forEach(part::set);
    StringWriter text = new StringWriter();
    part.writeXml(text);
    return text.toString();
  }

  /** With whatever it includes; null if there is none. */
  private String allocationFile()
      throws IOException, ParserConfigurationException, SAXException, TransformerException {
    Path path = new AllocationFileLoaderService((FairScheduler) host.scheduler)
                    .getAllocationFile(properties);
    if (path == null) {
      return null;
    }
    DocumentBuilderFactory parsers = DocumentBuilderFactory.newInstance();
    parsers.setIgnoringComments(true);
    parsers.setNamespaceAware(true);
    parsers.setXIncludeAware(true);
    StringWriter text = new StringWriter();
    try (InputStream in = path.getFileSystem(properties).open(path)) {
      TransformerFactory.newInstance().newTransformer().transform(
          new DOMSource(parsers.newDocumentBuilder().parse(in)), new StreamResult(text));
    }
    return text.toString();
  }
}
