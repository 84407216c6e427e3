package io.annals.inspect.web;

import static io.annals.testing.Events.delete;
import static io.annals.testing.Events.insert;
import static io.annals.testing.Events.update;
import static io.annals.testing.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.annals.inspect.status.Vitals;
import io.annals.testing.Deployment;
import io.annals.testing.Events;
import io.annals.testing.Ran;
import io.annals.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;

/** The questions that people bring to the explorer, asked in a browser of histories that one run has made. */
@Tag("slow")
@Order(3)
class ViewsIT {
    /** 2026-03-01, at midnight. */
    private static final long MARCH = 1_772_323_200;

    private static final long DAY = 86_400;
    private static final String TERMS = "The customer pays within thirty days. ".repeat(100);

    @TempDir
    static Path folder;

    @AutoClose
    private static Deployment app;

    @AutoClose
    private static Served served;

    @AutoClose
    private static Browser browser;

    @BeforeAll
    static void makeHistories() throws Exception {
        browser = new Browser(folder);
        app = new Deployment(folder);
        List.of("people", "deals", "prices").forEach(topic -> app.createTopic(topic, 1));
        app.configure("""
                http: {port: 0}
                histories:
                  - {name: people, topic: $.people, config: {exclude_cols: [seen], extra_columns: [source_tx_id]}}
                  - {name: deals, topic: $.deals, config: {hard_deletes: invalidate, column_types: {items: jsonb}}}
                  - {name: prices, topic: $.prices, config: {order_by: valid_time, updated_at: at, bitemporal: true}}
                """);
        person(0, insert(5, row(0, "Old")));
        for (int id = 1; id < 250; id++) {
            person(id, insert(MARCH + id, row(id, id % 50 == 0 ? "Enterprise" : "Free")));
        }
        person(1, update(MARCH + DAY, row(1, "Pro")), update(MARCH + 2 * DAY - 1, row(1, "Free")));
        for (int i = 0; i < 250; i++) {
            person(7, update(MARCH + 3 * DAY + 60L * i, row(7, "v" + i)));
            for (int letter = 0; i == 10 && letter < 30; letter++) {
                person(7, update(MARCH + 3 * DAY + 60L * i + 1 + letter, "7"));
            }
        }
        person(2, inTransaction(77, update(MARCH + 5 * DAY, row(2, "Pro"))));
        person(3, inTransaction(77, update(MARCH + 5 * DAY, row(3, "Free "))));
        person(4, inTransaction(78, update(MARCH + 5 * DAY, row(4, "Pro"))));
        send("deals", "{'a':'1','b':'23'}", insert(MARCH, deal("1", "23", 10, "Signed")));
        send("deals", "{'a':'1','b':'23'}", update(MARCH + 5 * DAY, deal("1", "23", 12, "Void")));
        send(
                "deals",
                "{'a':'12','b':'3'}",
                insert(MARCH, deal("12", "3", 1, "")),
                delete(MARCH + 5 * DAY, "{'a':'12','b':'3'}"));
        send("deals", "{'a':'東','b':'京'}", insert(MARCH, deal("東", "京", 1, "")));
        send(
                "prices",
                "{'id':1}",
                insert(MARCH, price(100, 0)),
                update(MARCH + 3 * DAY, price(120, 3)),
                update(MARCH + 4 * DAY, price(80, 2)));
        app.caughtUpPastBadRecords();
        app.amend("erase", "people", "249", "--execute");
        served = new Served(folder.resolve("annals.yml"));
    }

    private static String row(int id, String plan) {
        return "{'id':%d,'name':'Person %d','plan':'%s','seen':1}".formatted(id, id, plan);
    }

    private static String deal(String a, String b, int price, String end) {
        return "{'a':'%s','b':'%s','items':[{'name':'desk','price':%d}],'terms':'%s'}"
                .formatted(a, b, price, TERMS + end);
    }

    private static String price(int price, int day) {
        return "{'id':1,'price':%d,'at':'%s'}".formatted(price, Instant.ofEpochSecond(MARCH + day * DAY));
    }

    private static String inTransaction(int id, String event) {
        return event.replaceFirst("\"txId\":\\d+", "\"txId\":" + id);
    }

    private static void person(int id, String... values) {
        send("people", "{'id':" + id + "}", values);
    }

    private static void send(String topic, String key, String... values) {
        for (String value : values) {
            app.send(new ProducerRecord<>(
                    app.topic(topic), Deployment.bytes(Events.json(key)), Deployment.bytes(value)));
        }
    }

    private static void open(String view) {
        browser.open(served.url() + "/#/" + view);
    }

    private static String download(String name) throws IOException {
        browser.find("#csv").click();
        await().until(() -> Files.exists(folder.resolve(name)) && Files.size(folder.resolve(name)) > 0);
        return Files.readString(folder.resolve(name)).replace("\"", "");
    }

    @AfterEach
    void noScriptFailed() {
        served.isAway = false;
        served.vitals.enter(Vitals.State.RUNNING);
        assertThat(browser.scriptErrors()).isEmpty();
    }

    @Test
    void aDateIsItsWholeDayAndTheCsvHasEachStep() throws Exception {
        open("people/changes");
        browser.type("#from", "2026-03-02");
        browser.type("#to", "2026-03-02", Keys.ENTER);
        browser.seesText(".used", "From 2026-03-02 00:00:00 up to and including 2026-03-02 23:59:59.999999 UTC");
        browser.sees(".entries .badge", kinds -> kinds.containsExactly("changed back"));
        browser.sees(".chain .value", path -> path.containsExactly("Free", "Pro", "Free"));
        assertThat(download("people-steps-2026-03-01T235959.999999Z-2026-03-02T235959.999999Z.csv"))
                .isEqualTo("""
                id,kind,at,event,column,before,after
                1,reverted,2026-03-02T00:00:00Z,changed,plan,Free,Pro
                1,reverted,2026-03-02T23:59:59Z,changed,plan,Pro,Free
                """);
    }

    @Test
    void changesAreFilteredByKindAndByColumn() {
        open("deals/changes?from=2026-03-02");
        browser.sees(".entries .badge", kinds -> kinds.containsExactly("changed", "deleted"));
        browser.choose("#kind", "deleted");
        browser.find("#show").click();
        browser.sees(".entries .key", keys -> keys.containsExactly("12|3"));
        browser.choose("#kind", "");
        browser.choose("#column", "terms");
        browser.find("#show").click();
        browser.sees(".entries .key", keys -> keys.containsExactly("1|23"));
    }

    @Test
    void aRowIsFoundBySearchFiltersAndSortingWhichTheLinkAndTheCsvKeep() throws Exception {
        open("people/rows");
        browser.type("#key", "enterprise", Keys.ENTER);
        browser.sees("td .key", keys -> keys.containsExactly("50", "100", "150", "200"));
        browser.choose("#filter-column", "id");
        browser.choose("#filter-test", "min");
        browser.type("#filter-value", "100", Keys.ENTER);
        browser.seesText(".conditions li", "id is at least 100");
        browser.follow("name");
        browser.find("th[aria-sort=ascending] a").click();
        browser.sees("td .key", keys -> keys.containsExactly("200", "150", "100"));
        browser.open(browser.driver.getCurrentUrl());
        assertThat(download("people-rows-min.id_100-sort_name-order_desc-q_enterprise.csv")
                        .lines()
                        .map(line -> line.substring(0, line.indexOf(','))))
                .containsExactly("id", "200", "150", "100");
        browser.find(".conditions a").click();
        browser.sees("td .key", keys -> keys.containsExactly("50", "200", "150", "100"));
        browser.type("#key", "7 ", Keys.ENTER);
        browser.find(".timeline");
    }

    @Test
    void pagesGoBothWaysSayWhereTheyAreAndDoNotPinNow() {
        open("people/rows");
        browser.seesText(".pager", "1 to 100 of 249 rows");
        browser.follow("Next");
        browser.seesText(".pager", "101 to 200 of 249 rows");
        assertThat(browser.driver.getCurrentUrl()).doesNotContain("as_of");
        browser.follow("Last");
        browser.seesText(".pager", "150 to 249 of 249 rows");
        browser.follow("Previous");
        browser.seesText(".pager", "50 to 149 of 249 rows");
    }

    @Test
    void backReturnsToTheLinkThatWasFollowed() {
        open("people/rows");
        browser.follow("80");
        browser.find(".timeline");
        assertThat(browser.run("return document.activeElement.tagName")).isEqualTo("H1");
        browser.driver.navigate().back();
        browser.find(".grid");
        assertThat(browser.run("return document.activeElement.innerText")).isEqualTo("80");
        assertThat(((Number) browser.run("return scrollY")).intValue()).isGreaterThan(1000);
    }

    @Test
    void aDownloadIsOfTheTimeThatIsTypedAndHasANameOfItsOwn() throws Exception {
        open("people/rows");
        browser.type("#as_of", "2026-03-01 00:00:01");
        assertThat(download("people-rows-2026-03-01T000001.csv").lines()).hasSize(3);
        for (Map.Entry<String, String> key :
                Map.of("1|23", "1(7c)23", "12|3", "12(7c)3", "東|京", "東(7c)京").entrySet()) {
            open("deals/versions?key=" + key.getKey());
            browser.find(".timeline");
            browser.run("HTMLAnchorElement.prototype.click = function () { document.title = this.download }");
            browser.find("#csv").click();
            await().until(() -> browser.driver.getTitle().equals("deals-versions-" + key.getValue() + ".csv"));
        }
    }

    @Test
    void aChangeInsideJsonOrFarIntoATextOrOfASpaceIsShown() {
        open("deals/versions?key=1|23");
        browser.sees(".path", paths -> paths.containsExactly("$[0].price"));
        browser.sees(".passage del", old -> old.containsExactly("10", "Signed"));
        browser.sees(".passage ins", now -> now.containsExactly("12", "Void"));
        assertThat(app.annals("show", "deals", "1|23").out())
                .contains("$[0].price: 10 -> 12", "thirty days. [Signed] -> …", "thirty days. [Void]");
        open("people/versions?key=3");
        browser.sees(".passage ins .blank.space", blanks -> blanks.hasSize(1));
        assertThat(app.annals("show", "people", "3").out()).contains("Free[] -> Free[·]");
    }

    @Test
    void aVersionLeadsToItsTransactionInEveryHistory() {
        open("people/versions?key=2");
        browser.follow("What else changed with it");
        browser.seesText(".searched", "Searched all 3 histories");
        browser.sees(".entries .key", keys -> keys.containsExactly("2", "3", "1|23", "12|3"));
        browser.sees(".entries .badge", events -> events.containsExactly("changed", "changed", "changed", "deleted"));
        browser.seesText(".title", "people", "by the transaction’s id");
        browser.seesText(".title", "deals", "by the commit time");
    }

    @Test
    void anOpenPageNoticesAStopAnAbsenceAndNewRows() throws Exception {
        open("prices/versions?key=1");
        browser.seesText(".version", "current");
        served.vitals.stopsFor("the column price is gone");
        served.vitals.enter(Vitals.State.STOPPED);
        browser.seesText(".alerts", "has stopped", "may be out of date", "the column price is gone");
        browser.seesText(".version", "last known");
        browser.follow("Incidents");
        browser.seesText(".notice", "Besides this stop");

        served.isAway = true;
        browser.seesText(".alerts", "Annals does not answer");
        browser.sees(".freshness", state -> state.containsExactly("state unknown"));
        served.vitals.enter(Vitals.State.RUNNING);
        served.isAway = false;
        browser.sees(".alerts .notice", ListAssert::isEmpty);

        browser.follow("Rows");
        browser.sees("td .key", keys -> keys.containsExactly("1"));
        send("prices", "{'id':2}", insert(MARCH + 9 * DAY, price(5, 9).replace("'id':1", "'id':2")));
        app.caughtUp();
        browser.find("#renew").click();
        browser.sees("td .key", keys -> keys.containsExactly("1", "2"));
    }

    @Test
    void anOutagesErrorGoesOnceTheDatabaseIsBack() throws Exception {
        String database = app.name + "_away";
        app.execute("CREATE DATABASE " + database + " ALLOW_CONNECTIONS false");
        try (Served away = new Served(Ran.write(
                folder.resolve("away.yml"),
                Deployment.postgresBlock(Servers.postgres(), database)
                        + "http: {}\nhistories: [{name: t, topic: t}]"))) {
            browser.open(away.url() + "/#/t/incidents");
            browser.seesText(".alerts", "keeps trying");
            app.execute("ALTER DATABASE " + database + " ALLOW_CONNECTIONS true");
            browser.sees(
                    ".notice", notices -> notices.singleElement().asString().contains("no list of incidents"));
        }
    }

    @Test
    void anEmptyPageSaysWhyAndAnUntrackedColumnIsMarked() {
        open("deals/rows?as_of=2026-02-01");
        browser.seesText(".notice", "The history begins at 2026-03-01 00:00:00");
        open("people/rows?after=999");
        browser.seesText(".notice", "past the last one");
        open("people/rows?q=nobody");
        browser.seesText(".notice", "fits the search");
        open("people/rows");
        browser.sees("th .untracked", marks -> marks.containsExactly("untracked, may be stale"));
        browser.seesText(".chart figcaption", "per day", "1 earlier, not drawn");
    }

    @Test
    void deadLettersAreFoldedAtTheirOwnTimeAndAnyVersionIsAClickAway() {
        open("people/versions?key=7");
        browser.seesText(".pager", "1 to 100 of 251 versions");
        browser.sees(".incident", ListAssert::isEmpty);
        browser.follow("Oldest");
        browser.seesText(".version", "created");
        browser.sees(".incident", runs -> runs.singleElement().asString().contains("30 in a row"));
        browser.sees(".incident + li ins", before -> before.containsExactly("v10"));
        browser.type("#as_of", "2026-03-04 1:40:30 UTC", Keys.ENTER);
        browser.seesText(".version.marked", "v100", "in force then");
        assertThat(browser.run("return document.activeElement.innerText")).isEqualTo("2026-03-04 01:40:00");
        browser.follow("Newest");
        browser.seesText(".pager", "1 to 100 of 251 versions");
    }

    @Test
    void anOffsetInATypedLinkIsReadAndAnErrorNamesTheField() {
        open("people/rows?as_of=2026-03-01T01:00:02+01:00");
        browser.seesText(".used", "Rows at 2026-03-01 00:00:02 UTC");
        browser.type("#as_of", "yesterday", Keys.ENTER);
        browser.seesText(".notice", "“As of” is \"yesterday\"");
        open("people/changes?from=2026-03-05&to=2026-03-01");
        browser.seesText(".notice", "“From” is", "later than “Up to”");
    }

    @Test
    void aBitemporalTimelineShowsWhatWasBelievedBefore() {
        open("prices/versions?key=1");
        browser.sees(".version", versions -> versions.hasSize(3));
        browser.find(".revisions a:nth-of-type(2)").click();
        browser.sees(".version", versions -> versions.hasSize(2).noneMatch(version -> version.contains("80")));
    }

    @Test
    void anAmendmentIsAmongTheIncidentsAlsoUnderAProxysPath() throws Exception {
        HttpServer proxy = served.proxy("/tools/annals");
        try {
            browser.open("http://127.0.0.1:" + proxy.getAddress().getPort() + "/tools/annals/");
            browser.follow("people");
            browser.find("td .key");
            browser.follow("Incidents");
            browser.seesText(".entries li", "amended", "erase: 0 rows added, 0 changed, 1 removed");
        } finally {
            proxy.stop(0);
        }
    }

    @ParameterizedTest
    @CsvSource({"1200, light", "1200, dark", "390, light"})
    void everyViewFitsItsWidthAndPassesTheCheckOfAccessibility(int width, String scheme) throws Exception {
        List<String> barriers = new ArrayList<>();
        browser.becomes(width, scheme);
        try {
            List<String> views = List.of(
                    "",
                    "people/rows?min.id=240",
                    "deals/changes?from=2026-03-02",
                    "people/changes?from=2026-03-02",
                    "deals/versions?key=1|23",
                    "people/versions?key=7&after=2026-03-04T00:12:00Z,0",
                    "people/transaction?committed_at=2026-03-06&source_tx_id=77",
                    "people/incidents");
            for (String view : views) {
                open(view);
                browser.find("h1");
                browser.sees(".chartbox", charts -> charts.doesNotContain(""));
                browser.sees(".searched", progress -> progress.allMatch(text -> text.startsWith("Searched")));
                browser.picture(width + "-" + scheme + "-" + views.indexOf(view));
                assertThat(browser.run("return document.documentElement.scrollWidth <= innerWidth"))
                        .as(view)
                        .isEqualTo(true);
                browser.barriers().forEach(barrier -> barriers.add(view + " " + barrier));
            }
        } finally {
            browser.becomes(1200, "light");
        }
        assertThat(barriers).isEmpty();
    }
}
