package io.annals.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;

/** A self-signed certificate for loopback, in a PKCS12 file with its key, and in PEM without. */
public record Certificate(Path keyStore, Path pem) {
    public static final String PASSWORD = "key-store-secret";

    public static Certificate create(Path folder) throws Exception {
        Certificate made = new Certificate(folder.resolve("server.p12"), folder.resolve("server.pem"));
        Program.finish(
                Path.of(System.getProperty("java.home"), "bin", "keytool"),
                folder,
                "-genkeypair",
                "-alias",
                "server",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-ext",
                "SAN=ip:127.0.0.1",
                "-keystore",
                made.keyStore.toString(),
                "-storepass",
                PASSWORD);
        Files.writeString(
                made.pem,
                armoured("CERTIFICATE", made.load().getCertificate("server").getEncoded()));
        return made;
    }

    public KeyStore load() throws Exception {
        return KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray());
    }

    public String privateKey() throws Exception {
        return armoured(
                "PRIVATE KEY", load().getKey("server", PASSWORD.toCharArray()).getEncoded());
    }

    private static String armoured(String label, byte[] content) {
        return "-----BEGIN " + label + "-----\n" + Base64.getEncoder().encodeToString(content) + "\n-----END " + label
                + "-----\n";
    }
}
