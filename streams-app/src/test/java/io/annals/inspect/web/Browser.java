package io.annals.inspect.web;

import static io.annals.testing.Patience.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.annals.testing.Tools;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.assertj.core.api.ListAssert;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, which looks at the explorer as a reader does. Downloads go to its folder. */
final class Browser implements AutoCloseable {
    private static final String CHECK = """
            axe.run(document, {resultTypes: ['violations']}).then(found => arguments[0](found.violations.map(
              rule => `${rule.id}: ${rule.nodes.slice(0, 3).map(node => node.html + ' ' + node.failureSummary)}`)))""";

    final ChromeDriver driver;

    Browser(Path folder) throws IOException {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Tools.find("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=1200,900",
                        "--user-data-dir=" + folder.resolve("profile"))
                .setExperimentalOption("prefs", Map.of("download.default_directory", folder.toString()));
        if (Files.getAttribute(folder, "unix:uid").equals(0)) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Tools.find("chromedriver").toFile())
                        .build(),
                options);
    }

    /** Opens an address as a new page. */
    void open(String address) {
        driver.get("about:blank");
        driver.get(address);
    }

    /** Waits for the texts of the elements that match to be as expected. */
    void sees(String selector, Consumer<ListAssert<String>> expectation) {
        await().pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .untilAsserted(() -> expectation.accept(assertThat(texts(selector))));
    }

    /** Waits for one of the elements that match to have all of these. */
    void seesText(String selector, String... parts) {
        sees(selector, texts -> texts.anySatisfy(text -> assertThat(text).contains(parts)));
    }

    private List<String> texts(String selector) {
        List<?> texts = (List<?>) driver.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)",
                "main:not([aria-busy]) " + selector);
        return texts.stream()
                .map(text -> text.toString().strip().replaceAll("\\s+", " "))
                .toList();
    }

    WebElement find(String selector) {
        sees(selector, ListAssert::isNotEmpty);
        return driver.findElement(By.cssSelector("main " + selector));
    }

    void follow(String linkText) {
        sees("a", texts -> texts.contains(linkText));
        driver.findElement(By.linkText(linkText)).click();
    }

    void type(String selector, CharSequence... keys) {
        find(selector).clear();
        find(selector).sendKeys(keys);
    }

    void choose(String selector, String value) {
        find(selector + " option[value='" + value + "']").click();
    }

    Object run(String script) {
        return driver.executeScript(script);
    }

    /** What the page has logged since the last call, less the failures of requests. */
    List<String> scriptErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .filter(line -> !line.contains("Failed to load resource"))
                .toList();
    }

    void becomes(int width, String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    /** The rules of axe-core that the page breaks. */
    List<String> barriers() throws IOException {
        if (run("return typeof axe").equals("undefined")) {
            try (InputStream axe = Browser.class.getResourceAsStream("/axe.min.js")) {
                run(new String(axe.readAllBytes(), UTF_8));
            }
        }
        return ((List<?>) driver.executeAsyncScript(CHECK))
                .stream().map(Object::toString).toList();
    }

    /** Saves a picture in the folder that -Dannals.pictures names, if it names one. */
    void picture(String name) throws IOException {
        String folder = System.getProperty("annals.pictures");
        if (folder != null) {
            Files.write(Path.of(folder, name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
        }
    }

    @Override
    public void close() {
        driver.quit();
    }
}
