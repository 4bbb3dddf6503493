// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;

/** A connection between a master and one worker. It carries numbers. */
final class Link {
  final DataInputStream in;
  final DataOutputStream out;

  Link(Socket socket) throws IOException {
    socket.setTcpNoDelay(true);
    in = new DataInputStream(socket.getInputStream());
    out = new DataOutputStream(socket.getOutputStream());
  }

  /** A worker's first two arguments are its master's host and port. */
  static Link toMaster(String[] args) throws IOException {
    return new Link(new Socket(args[0], Integer.parseInt(args[1])));
  }
}
