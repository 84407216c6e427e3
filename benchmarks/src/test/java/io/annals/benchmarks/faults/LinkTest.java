package io.annals.benchmarks.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LinkTest {
    @Test
    void aCutHoldsOneWayBackUntilItEnds() throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Link link = new Link("a server", listener::getLocalPort);
                Socket client = new Socket(InetAddress.getLoopbackAddress(), link.port());
                Socket server = listener.accept()) {
            link.cut(Set.of(Link.Way.TO_CLIENT));
            server.getOutputStream().write(1);
            client.getOutputStream().write(2);

            assertThat(server.getInputStream().read()).isEqualTo(2);
            client.setSoTimeout(200);
            assertThatThrownBy(() -> client.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);

            link.mend(false);
            client.setSoTimeout(0);
            assertThat(client.getInputStream().read()).isOne();

            link.cut(Set.of(Link.Way.values()));
            link.mend(true);
            assertThatThrownBy(() -> client.getInputStream().read()).hasMessageContaining("reset");
        }
    }
}
