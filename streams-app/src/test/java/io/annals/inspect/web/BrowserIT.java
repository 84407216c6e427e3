package io.annals.inspect.web;

import static io.annals.testing.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.base.Messages;
import io.annals.config.Config;
import io.annals.config.ConfigFile;
import io.annals.postgres.Sql;
import io.annals.testing.Program;
import io.annals.testing.Ran;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

/** The demo's explorer, in headless Chromium. */
@Tag("slow")
@Order(3)
class BrowserIT {
    private static final String MARKUP = "<script>document.title='ran'</script><img src=x onerror=alert(1)>";

    @TempDir
    static Path folder;

    @AutoClose
    private static Browser browser;

    private static Program demo;
    private static String url;
    private static Path config;

    @BeforeAll
    static void start() throws Exception {
        browser = new Browser(folder);
        // Under root, PostgreSQL runs as another user, who must be able to reach its files.
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        demo = Program.start(folder, "demo");
        demo.until(() -> assertThat(demo.output()).contains("Ctrl-C stops"));
        Matcher told = Pattern.compile("(http://\\S+)\\s+annals show customers 1 -c (\\S+)")
                .matcher(demo.output());
        assertThat(told.find()).as(demo.output()).isTrue();
        url = told.group(1);
        config = Path.of(told.group(2));
    }

    @AfterAll
    static void stop() throws Exception {
        if (demo != null) {
            assertThat(demo.terminate()).as(demo.output()).isZero();
        }
    }

    @AfterEach
    void noScriptFailed() {
        assertThat(browser.scriptErrors()).isEmpty();
    }

    @Test
    void aReaderFindsTheEnterpriseDayAndMovesThroughIt() {
        browser.driver.get(url);
        browser.sees(".chart b", counts -> counts.hasSize(2).startsWith("6 versions"));
        browser.find("h2 a").click();
        browser.find("a.key").click();
        browser.sees(".version del", old -> old.contains("Pro", "Enterprise"));
        browser.find(".version:nth-child(2) .when a").click();
        browser.sees(".then td", row -> row.contains("Enterprise"));
        String day = browser.find("#as_of").getDomProperty("value").replace(" 09:12:00", "");

        browser.find(".tabs nav a").click();
        browser.sees("tbody td", row -> row.contains("Enterprise"));
        browser.find("#as_of").sendKeys(Keys.chord(Keys.CONTROL, "a"), day + " 16:00", Keys.ENTER);
        await().until(() -> browser.driver.getCurrentUrl().endsWith("as_of=" + day + "T16:00"));
        browser.sees("tbody td", row -> row.contains("Enterprise"));
        String shared = browser.driver.getCurrentUrl();
        browser.find("#csv").click();
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(folder.resolve("customers-rows-" + day + "T1600.csv"))
                        .content()
                        .contains("\"Enterprise\""));

        Object entries = browser.run("return history.length");
        browser.find("#slider").sendKeys(Keys.ARROW_RIGHT);
        browser.sees("tbody td", row -> row.contains("Pro", "Free").doesNotContain("Enterprise"));
        assertThat(browser.driver.getCurrentUrl()).endsWith("as_of=" + day + "T17:00:00Z");
        assertThat(browser.run("return history.length")).isEqualTo(entries);
        browser.find(".bars a[title^='" + day + "']").click();
        browser.sees(
                ".entries li", changes -> changes.singleElement().asString().contains("2 versions"));

        browser.open(shared);
        browser.sees("tbody td", row -> row.contains("Enterprise"));
    }

    @Test
    void changesShowThePathOfEachTrackedColumnAndAReturn() throws Exception {
        browser.open(url + "#/customers/versions?key=1");
        browser.find(".lifeline");
        browser.picture("demo-timeline");
        browser.follow("Changes");
        browser.sees(".entries .badge", kinds -> kinds.containsExactly("changed back", "deleted, then back"));
        browser.sees(".chain .value", path -> path.containsExactly("Pro", "Enterprise", "Pro", "Free", "Pro"));
        browser.sees(".chain b", path -> path.containsExactly("deleted", "came back"));
        browser.picture("demo-changes");
    }

    @Test
    void markupInAValueStaysText() throws Exception {
        Config.Postgres shop = ConfigFile.read(
                        config, ConfigFile.Use.WITH_SERVERS, Map.of(), Messages.to(new PrintWriter(new StringWriter())))
                .postgres();
        try (Connection connection = DriverManager.getConnection(shop.url(), shop.user(), shop.password())) {
            Sql.update(connection, "UPDATE listings SET title = ?, updated_at = now()", MARKUP + "\u202e");
            demo.until(() -> assertThat(Sql.update(
                            connection,
                            "INSERT INTO history.annals_incidents (history, id, kind, noted_at, key, detail)"
                                    + " SELECT history, 'test', 'dead_letter', now(), '2', ? FROM history.annals_status WHERE history = 'listings'",
                            MARKUP + "\u202e"))
                    .isOne());
            demo.until(() -> assertThat(Sql.texts(connection, "SELECT title FROM history.listings_current"))
                    .containsExactly(MARKUP + "\u202e"));
        }
        for (String view : List.of("rows", "changes", "incidents", "versions?key=1")) {
            browser.open(url + "#/listings/" + view);
            browser.sees(".value", values -> values.contains(MARKUP + "\\u202e"));
            assertThat(browser.driver.findElements(By.cssSelector("main script, main img")))
                    .isEmpty();
            assertThat(browser.driver.getTitle()).startsWith("listings");
        }
    }

    @Test
    void aListenerThatIsNotOnLoopbackAsksForTheToken() throws Exception {
        String token = "a-token-for-this-test";
        try (Served served = new Served(Ran.write(
                config.resolveSibling("token.yml"),
                Files.readString(config).replace("http:\n", "http:\n  host: 0.0.0.0\n  token: " + token + "\n")))) {
            assertThat(served.get("/api/histories/customers/rows").statusCode()).isEqualTo(401);
            browser.driver.get(served.url() + "/#/customers/versions?key=2");
            browser.find("#token").sendKeys("wrong", Keys.ENTER);
            browser.sees(
                    ".notice", notices -> notices.singleElement().asString().contains("missing or wrong"));
            browser.find("#token").sendKeys(token, Keys.ENTER);
            browser.sees(
                    ".version .badge",
                    badges -> badges.containsExactly("came back", "current", "deleted", "first seen"));
            assertThat(browser.driver.getCurrentUrl()).doesNotContain(token);
        }
    }
}
