package io.annals.inspect.passage;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PassagesTest {
    private static List<String> between(String before, String after) {
        return Passages.between(before.replace('\'', '"'), after.replace('\'', '"')).stream()
                .map(passage -> (passage.path() + " " + passage.before() + ">" + passage.after()).replace('"', '\''))
                .toList();
    }

    @Test
    void jsonDiffersByPathWhateverTheOrderOfItsNames() {
        assertThat(between("{'a':{'b c':1,'gone':null},'same':1}", "{'same':1,'a':{'b c':'1','new':[]}}"))
                .containsExactly("$.a['b c'] 1>'1'", "$.a.gone null>null", "$.a.new null>[]");
    }

    @Test
    void anElementThatIsInsertedMovesNoOther() {
        assertThat(between("[1,null,{'n':2},4]", "[0,1,null,{'n':3},4]")).containsExactly("$[0] null>0", "$[3].n 2>3");
    }

    @Test
    void shortValuesHaveNoPassagesUnlessOnlyTheirBlanksDiffer() {
        assertThat(between("Pro", "Free")).isEmpty();
        assertThat(between("a b", "a\u00a0b")).containsExactly("null  >\u00a0");
        assertThat(between("{'a':1}", "{'a': 1}")).containsExactly("null > ");
    }

    @Test
    void eachEditOfALongTextIsFoundWithTheTextAroundIt() {
        Random random = new Random(1);
        for (int round = 0; round < 20; round++) {
            List<String> words = new ArrayList<>(
                    IntStream.range(0, 3000).mapToObj(i -> "w" + i + "😀").toList());
            String before = String.join(" ", words);
            List<Integer> places = random.ints(5, 0, 100)
                    .map(i -> 30 * i)
                    .distinct()
                    .sorted()
                    .boxed()
                    .toList();
            places.forEach(place -> words.set(place, "new😀"));

            List<Passage> passages = Passages.between(before, String.join(" ", words));

            assertThat(passages)
                    .extracting(Passage::before)
                    .isEqualTo(places.stream().map(place -> "w" + place).toList());
            assertThat(passages)
                    .allSatisfy(passage -> assertThat(before)
                            .contains((passage.lead() + passage.before() + passage.trail()).replace("…", "")));
        }
    }

    @Test
    void textsWithLittleInCommonAreOnePassageThatIsCut() {
        Function<Integer, String> text = seed ->
                new Random(seed).ints(20_000).mapToObj(Integer::toString).collect(joining(" "));

        assertThat(Passages.between("same " + text.apply(1), "same " + text.apply(2)))
                .singleElement()
                .satisfies(passage -> {
                    assertThat(passage.lead()).startsWith("same ");
                    assertThat(passage.after()).hasSizeLessThan(700).contains("characters …]");
                });
    }
}
