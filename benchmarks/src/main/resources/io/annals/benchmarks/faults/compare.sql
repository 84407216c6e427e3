-- Fills the table findings with each difference between the tables model and actual, and with what covers it, if anything does.

CREATE TEMP TABLE expected AS
SELECT e.*, EXISTS (SELECT FROM gaps WHERE span && committed) AS in_gap, EXISTS (SELECT FROM mends WHERE span && committed) AS in_mend,
       EXISTS (SELECT FROM gaps WHERE span && committed_before) AS follows_gap
FROM (SELECT *, lead(earliest) OVER w AS ends, lead(rank) OVER w IS NULL AS is_last, lag(committed) OVER w AS committed_before
      FROM (SELECT *, CASE WHEN committed_from IS NOT NULL THEN tstzrange(committed_from, committed_to, '[]') END AS committed FROM model) m
      WINDOW w AS (PARTITION BY id ORDER BY rank)) e, allowance
WHERE id <> ALL (erased) AND coalesce(ends >= pruned, true);

-- Of several rows with one change's values, the original is the one that is no correction and has a length.
CREATE TEMP TABLE versions AS
SELECT *, rank IS NOT NULL AND NOT corrects AND row_number() OVER (
              PARTITION BY id, rank ORDER BY corrects, valid_to IS NOT DISTINCT FROM valid_from, valid_from, version_seq) = 1 AS is_original
FROM (SELECT a.*, rank, e.operation AS wanted, earliest, latest, follows_gap,
             a.operation IN ('R', 'M') AND valid_from > began AND (rank IS NULL OR e.operation IS NOT NULL) AS corrects,
             EXISTS (SELECT FROM mends WHERE span @> valid_from) AS in_mend
      FROM allowance, actual a LEFT JOIN expected e ON (e.id, e.stamp, e.balance, e.deletes) = (a.id, a.stamp, a.balance, a.is_deleted)
      WHERE a.id <> 0) paired;

ANALYZE expected, versions;

-- Kafka can be lost when the table has only part of an extract. Without the row 0, its values can only be shown to be the source's.
CREATE TEMP TABLE from_partial_extract AS
SELECT DISTINCT id, stamp FROM versions v JOIN audit a USING (id, stamp, balance)
WHERE rank IS NULL AND coalesce(a.earliest <= valid_from, true) AND EXISTS (SELECT FROM gaps WHERE span @> valid_from)
  AND EXISTS (SELECT FROM actual WHERE id = 0) AND valid_from NOT IN (SELECT valid_from FROM actual WHERE id = 0);

-- A tombstone has the values of the version that it closes, so it looks different if that one is lost or out of place.
CREATE TEMP TABLE findings AS
SELECT 'lost' AS kind, id, stamp, committed_from AS at, deletes,
       CASE WHEN in_gap OR (deletes AND follows_gap)
              OR (in_mend AND EXISTS (SELECT FROM versions v WHERE v.id = e.id AND corrects AND (v.rank = e.rank OR deletes))) THEN 'incident'
            WHEN committed_from >= stopped THEN 'stop' END AS cover
FROM expected e, allowance WHERE NOT EXISTS (SELECT FROM versions v WHERE (v.id, v.rank) = (e.id, e.rank) AND is_original);

INSERT INTO findings
SELECT CASE WHEN (rank IS NOT NULL OR is_deleted) AND NOT corrects AND valid_to = valid_from THEN 'repeated_zero_length' ELSE 'doubled' END, id, stamp, valid_from, is_deleted,
       CASE WHEN (rank IS NOT NULL AND in_mend) OR (rank IS NULL AND (id, stamp) IN (TABLE from_partial_extract))
              OR (is_deleted AND id IN (SELECT id FROM findings WHERE deletes AND cover = 'incident')) THEN 'incident' END
FROM versions WHERE NOT is_original;

INSERT INTO findings
SELECT kind, id, stamp, valid_from, is_deleted, CASE WHEN in_mend OR (kind = 'wrong_flags' AND follows_gap) THEN 'incident' END
FROM (SELECT *, lead(rank) OVER (PARTITION BY id ORDER BY valid_from, version_seq) AS next_rank FROM versions WHERE is_original) v,
     LATERAL (VALUES ('misdated', valid_from < earliest OR valid_from > latest),
                     ('out_of_order', next_rank < rank),
                     ('wrong_flags', operation <> wanted)) checks(kind, fails)
WHERE fails;

-- No incident covers what follows.
INSERT INTO findings
SELECT kind, id, stamp, valid_from, is_deleted
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY id ORDER BY valid_from, version_seq) AS next_from FROM actual) a,
     LATERAL (VALUES ('overlapping', coalesce(valid_to, 'infinity') > next_from OR valid_to < valid_from),
                     ('gaps', valid_to < coalesce(next_from, 'infinity')),
                     ('wrong_flags', is_deleted <> (operation IN ('D', 'T', 'M')) OR is_current <> (valid_to IS NULL AND NOT is_deleted))) checks(kind, fails)
WHERE fails;

INSERT INTO findings
SELECT 'wrong_current', id, stamp, min(at)
FROM (SELECT id, stamp, balance, committed_from AS at, 1 AS side FROM expected WHERE is_last AND NOT deletes
      UNION ALL SELECT id, stamp, balance, valid_from, -1 FROM actual WHERE is_current AND id <> 0) current, allowance
WHERE stopped IS NULL GROUP BY id, stamp, balance HAVING sum(side) <> 0;
