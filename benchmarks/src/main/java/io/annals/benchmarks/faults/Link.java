package io.annals.benchmarks.faults;

import io.annals.benchmarks.Wait;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;

/** A TCP proxy on loopback, which stands for a stretch of network. While it is cut, bytes wait and no side hears why. */
final class Link implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(50);

    enum Way {
        TO_SERVER,
        TO_CLIENT
    }

    private final String name;
    private final IntSupplier server;
    private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile Set<Way> cut = Set.of();

    /** @param server the port that each new connection goes to */
    Link(String name, IntSupplier server) throws IOException {
        this.name = name;
        this.server = server;
        threads.execute(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    void cut(Set<Way> ways) {
        cut = ways;
    }

    /** @param breaks whether its connections are reset, as by a firewall that has forgotten them, and so lose what has waited */
    void mend(boolean breaks) {
        if (breaks) {
            sockets.forEach(this::reset);
        }
        cut = Set.of();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                threads.execute(() -> connect(client));
            } catch (IOException closed) {
                // The loop ends if it is the listener that has been closed.
            }
        }
    }

    private void connect(Socket client) {
        sockets.add(client);
        try (Socket upstream = new Socket(InetAddress.getLoopbackAddress(), server.getAsInt())) {
            sockets.add(upstream);
            client.setTcpNoDelay(true);
            upstream.setTcpNoDelay(true);
            threads.execute(() -> pass(client, upstream, Way.TO_SERVER));
            pass(upstream, client, Way.TO_CLIENT);
            sockets.remove(upstream);
            sockets.remove(client);
            client.close();
        } catch (IOException refused) {
            reset(client);
        }
    }

    /** The end of a stream has to cross the cut too. */
    private void pass(Socket from, Socket to, Way way) {
        byte[] bytes = new byte[1 << 16];
        try {
            for (int count = read(from, bytes); awaitOpen(way) && count >= 0; count = read(from, bytes)) {
                to.getOutputStream().write(bytes, 0, count);
            }
            to.shutdownOutput();
        } catch (IOException broken) {
            reset(from);
        }
    }

    private static int read(Socket from, byte[] bytes) {
        try {
            return from.getInputStream().read(bytes);
        } catch (IOException broken) {
            return -1;
        }
    }

    private boolean awaitOpen(Way way) {
        try {
            while (cut.contains(way)) {
                Wait.pause(POLL);
            }
            return true;
        } catch (InterruptedException closing) {
            return false;
        }
    }

    private void reset(Socket socket) {
        sockets.remove(socket);
        try (socket) {
            socket.setSoLinger(true, 0);
        } catch (IOException closedAlready) {
            // It is gone either way.
        }
    }

    @Override
    public String toString() {
        return name;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        sockets.forEach(this::reset);
        threads.shutdownNow();
    }
}
