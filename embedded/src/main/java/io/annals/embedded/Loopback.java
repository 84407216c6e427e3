package io.annals.embedded;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;

public final class Loopback {
    public static final String HOST = "127.0.0.1";

    private Loopback() {}

    /** A free port other than this one, which may be free too for now. */
    static int freePortBeside(int chosen) throws IOException {
        int port = freePort(0);
        return port == chosen ? freePortBeside(chosen) : port;
    }

    /** The preferred port if it is free, else any free one. */
    public static int freePort(int preferred) throws IOException {
        try (ServerSocket socket = new ServerSocket(preferred, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (BindException taken) {
            if (preferred == 0) {
                throw taken;
            }
            return freePort(0);
        }
    }
}
