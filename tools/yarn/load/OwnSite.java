// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.net.TableMapping;
import org.apache.hadoop.security.NullGroupsMapping;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** The settings of a ResourceManager of our own. */
final class OwnSite {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String FAIR = "yarn.scheduler.fair.";
  private static final String CAPACITY = "yarn.scheduler.capacity.";
  private static final String LEFTMOST = "yarn.scheduler.leftmost.";

  /**
   * The rest of a real site's file would make it join that site's ZooKeeper, or write its files.
   */
  private static final Pattern TAKEN = Pattern.compile("yarn\\.(scheduler\\.(?!configuration\\."
      + "|fair\\.allocation\\.file|leftmost\\.(socket|record|sysctl))|resource-types"
      + "|cluster\\.max-application-priority|resourcemanager\\.(scheduler\\.monitor"
      + "|monitor\\.capacity|.*\\.thread-count)).*");

  final Scheduler scheduler;
  final Configuration conf = new Configuration(false);

  private final Options options;

  OwnSite(Options options) throws IOException {
    boolean capacities = options.allocations != null && isCapacityFile(options.allocations);
    this.options = options;
    if (options.scheduler != null) {
      scheduler = options.scheduler;
    } else {
      scheduler = capacities ? Scheduler.LEFTMOST_CAPACITY : Scheduler.LEFTMOST;
    }
    if (options.allocations != null && capacities != scheduler.isCapacity()) {
      throw Failure.usage(options.allocations + " is not the file of --scheduler " + scheduler);
    }
    if (options.site != null) {
      take(options.site);
    } else if (scheduler.isStock()) {
      fillNodes();
    }
    if (capacities) {
      take(options.allocations);
    } else if (scheduler.isCapacity()) {
      makeCapacityQueues();
    } else if (options.allocations != null) {
      conf.set(FAIR + "allocation.file", options.allocations.toAbsolutePath().toString());
    }
    if (options.sysctl != null) {
      set("sysctl-file", options.sysctl.toAbsolutePath().toString());
    }
    options.settings.forEach(this::set);
  }

  /** By default stock grants too little on a heartbeat to keep a cluster of short tasks busy. */
  private void fillNodes() {
    conf.setBoolean(FAIR + "assignmultiple", true);
    conf.setBoolean(FAIR + "dynamic.max.assign", false);
    conf.setInt(CAPACITY + "per-node-heartbeat.maximum-offswitch-assignments", 100);
  }

  private void set(String name, String value) {
    if (scheduler.isStock() && !name.startsWith("yarn.")) {
      throw Failure.usage("--scheduler " + scheduler + " has no knobs, such as " + name);
    }
    conf.set(name.startsWith("yarn.") ? name : LEFTMOST + name, value);
  }

  private static boolean isCapacityFile(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      XMLInputFactory factory = XMLInputFactory.newInstance();
      factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
      XMLStreamReader xml = factory.createXMLStreamReader(in);
      while (!xml.isStartElement()) {
        xml.next();
      }
      return xml.getLocalName().equals("configuration");
    } catch (XMLStreamException e) {
      throw new Failure(file + ": " + Failure.cause(e));
    }
  }

  /** Adds the file to the settings, and reports a bad one by its name. */
  static Configuration read(Path file, Configuration settings) {
    try {
      settings.addResource(file.toUri().toURL());
      settings.size();
      return settings;
    } catch (IOException | RuntimeException e) {
      throw new Failure(file + ": " + Failure.cause(e.getCause() == null ? e : e.getCause()));
    }
  }

  private void take(Path file) {
    Configuration given = read(file, new Configuration(false));
    for (Map.Entry<String, String> property : given) {
      if (TAKEN.matcher(property.getKey()).matches()) {
        conf.set(property.getKey(), given.get(property.getKey()));
      }
    }
  }

  /** As FairScheduler makes them by itself: equal, free to borrow, and fair within. */
  private void makeCapacityQueues() {
    Map<String, Set<String>> children = new LinkedHashMap<>();
    for (String queue : options.queues) {
      String parent = "root";
      for (String name : queue.replaceFirst("^root\\.", "").split("\\.")) {
        children.computeIfAbsent(parent, unused -> new LinkedHashSet<>()).add(name);
        parent += "." + name;
      }
      conf.setInt(CAPACITY + parent + ".user-limit-factor", Options.MOST_APPS);
      conf.setInt(CAPACITY + parent + ".maximum-applications", 2 * Options.MOST_APPS);
      conf.set(CAPACITY + parent + ".ordering-policy", "fair");
    }
    children.forEach((parent, names) -> {
      conf.set(CAPACITY + parent + ".queues", String.join(",", names));
      names.forEach(name
          -> conf.setDouble(CAPACITY + parent + "." + name + ".capacity", 100.0 / names.size()));
    });
    conf.setInt(CAPACITY + "maximum-applications", 2 * Options.MOST_APPS);
  }

  /** Chooses the ports, and writes the files that the ResourceManager finds on its class path. */
  void write(Path folder, Topology topology) throws IOException {
    List<String> racks = new ArrayList<>();
    topology.racks.forEach(rack -> racks.add(Topology.host(racks.size()) + " /rack" + rack));
    conf.set(CommonConfigurationKeys.NET_TOPOLOGY_TABLE_MAPPING_FILE_KEY,
        Files.write(folder.resolve("racks"), racks).toString());
    conf.set(CommonConfigurationKeys.NET_TOPOLOGY_NODE_SWITCH_MAPPING_IMPL_KEY,
        TableMapping.class.getName());
    conf.set(
        CommonConfigurationKeys.HADOOP_SECURITY_GROUP_MAPPING, NullGroupsMapping.class.getName());
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set(YarnConfiguration.RM_SCHEDULER, scheduler.className);
    conf.set(YarnConfiguration.RM_HOSTNAME, LOOPBACK);
    conf.set(YarnConfiguration.RM_BIND_HOST, LOOPBACK);
    choosePorts(YarnConfiguration.RM_ADDRESS, YarnConfiguration.RM_SCHEDULER_ADDRESS,
        YarnConfiguration.RM_RESOURCE_TRACKER_ADDRESS, YarnConfiguration.RM_ADMIN_ADDRESS);
    for (String name : new String[] {"core-site.xml", "yarn-site.xml", "capacity-scheduler.xml"}) {
      try (OutputStream out = Files.newOutputStream(folder.resolve(name))) {
        conf.writeXml(out);
      }
    }
  }

  /** All are held until the last is chosen, so that they differ. */
  private void choosePorts(String... properties) throws IOException {
    List<ServerSocket> probes = new ArrayList<>();
    for (String property : properties) {
      ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK));
      probes.add(probe);
      conf.set(property, LOOPBACK + ":" + probe.getLocalPort());
    }
    for (ServerSocket probe : probes) {
      probe.close();
    }
  }
}
