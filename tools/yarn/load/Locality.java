// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

/** How near a container is to its task's data. */
enum Locality {
  NODE("node_local"),
  RACK("rack_local"),
  OFF("off_rack");

  /** In JSON. */
  final String key;

  Locality(String key) {
    this.key = key;
  }
}
