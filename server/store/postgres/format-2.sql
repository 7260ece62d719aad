-- Takes a coordinator from format 1 to format 2. It needs no shard. docs/storage.md describes it.

UPDATE weft.format SET version = 2;

-- The ids that each transaction changed, under the count that it took its slot of weft.revisions to.
CREATE TABLE weft.changes (
  generation int REFERENCES weft.collections (generation) ON DELETE CASCADE,
  slot int,
  writes bigint,
  ids bytea[] NOT NULL,
  PRIMARY KEY (generation, slot, writes)
);

CREATE TABLE weft.receipts (
  key bytea PRIMARY KEY,
  answer bytea NOT NULL,
  made timestamptz NOT NULL DEFAULT now()
);

-- The sharded tables that were dropped here, and may still have parts on the shards. Nothing else
-- is ever dropped there, since a coordinator that was restored from a dump does not know them all.
CREATE TABLE weft.dropped (name text PRIMARY KEY);

CREATE PROCEDURE weft.drop_sharded(table_name text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('DROP TABLE IF EXISTS weft.%I', table_name);
  INSERT INTO weft.dropped VALUES (table_name) ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE PROCEDURE weft.sweep() LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM weft.dropped) THEN RETURN; END IF;
  PERFORM pg_advisory_xact_lock(0, 0);
  PERFORM public.dblink_exec(
    server, format('DROP TABLE IF EXISTS %I.%I', shard_schema, name || '_' || number))
  FROM weft.format, weft.shards, weft.dropped;
  -- Another transaction may have recorded a table since the statement above began.
  DELETE FROM weft.dropped WHERE name NOT IN (SELECT name FROM weft.parts());
END $$;

-- Every shard's part of every collection's tables. `label` is what weft.label_parts wrote.
CREATE FUNCTION weft.parts()
RETURNS TABLE (name text, generation int, has_rows boolean, label text) LANGUAGE sql AS $$
  SELECT regexp_replace(part, '_\d+$', ''), substring(part FROM '^[a-z]+_(\d+)_')::int, has_rows, label
  FROM weft.format, weft.shards, public.dblink(server, format(
    $query$ SELECT relname, pg_relation_size(oid) > 0, obj_description(oid, 'pg_class') FROM pg_class
            WHERE relnamespace = to_regnamespace(%L) AND relkind = 'r' $query$, shard_schema))
    AS found (part text, has_rows boolean, label text)
  WHERE part ~ '^(items|attachments|sketches)_\d+_'
$$;

-- Every such table is hashed on `id` alike, so an item's rows share a shard, and a transaction.
-- A table that is on the shards already is taken as it is, unless it holds sketches, which are made
-- again from the items.
CREATE OR REPLACE PROCEDURE weft.create_sharded(name text, columns text, indexes text[])
LANGUAGE plpgsql AS $$
DECLARE
  shard record;
  there text := (SELECT shard_schema FROM weft.format);
  part text;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(0, 0);
  DELETE FROM weft.dropped WHERE dropped.name = create_sharded.name;
  EXECUTE format('CREATE TABLE weft.%I (id bytea NOT NULL %s) PARTITION BY HASH (id)', name, columns);
  FOR shard IN SELECT *, count(*) OVER () AS total FROM weft.shards LOOP
    part := name || '_' || shard.number;
    IF name LIKE 'sketches%' THEN
      PERFORM public.dblink_exec(shard.server, format('DROP TABLE IF EXISTS %I.%I', there, part));
    END IF;
    PERFORM public.dblink_exec(shard.server, format(
      'DO $body$ BEGIN CREATE TABLE %I.%I (id bytea PRIMARY KEY %s); %s
       EXCEPTION WHEN duplicate_table THEN NULL; END $body$', there, part, columns,
      (SELECT string_agg(format('CREATE INDEX ON %I.%I %s;', there, part, how), ' ')
       FROM unnest(indexes) AS how)));
    EXECUTE format(
      'CREATE FOREIGN TABLE weft.%I PARTITION OF weft.%I FOR VALUES WITH (MODULUS %s, REMAINDER %s)
       SERVER %I OPTIONS (schema_name %L)', part, name, shard.total, shard.number, shard.server, there);
  END LOOP;
END $$;

-- A generation that neither the coordinator nor any shard has used.
CREATE FUNCTION weft.new_generation() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  highest int := (SELECT max(generation) FROM weft.parts());
  candidate int;
BEGIN
  LOOP
    candidate := nextval(pg_get_serial_sequence('weft.collections', 'generation'));
    EXIT WHEN candidate > coalesce(highest, 0) AND NOT EXISTS (
      SELECT FROM weft.collections WHERE generation = candidate);
  END LOOP;
  RETURN candidate;
END $$;

CREATE FUNCTION weft.label_of(collection weft.collections) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN encode(collection.name, 'hex') || ' ' || encode(collection.record, 'hex');

-- Writes a collection's name and record on its shards' tables, so that it can be taken back.
CREATE PROCEDURE weft.label_parts(of_generation int) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM public.dblink_exec(server, format('COMMENT ON TABLE %I.%I IS %L', shard_schema,
    format('items_%s_%s', generation, number), weft.label_of(collections)))
  FROM weft.format, weft.shards, weft.collections WHERE generation = of_generation;
END $$;

-- The collections that are on the shards, and that the coordinator has neither made nor dropped.
-- What a failed attempt at making one left on only some shards is empty, and is passed over.
CREATE FUNCTION weft.unknown_collections()
RETURNS TABLE (generation int, name bytea, record bytea) LANGUAGE sql AS $$
  SELECT generation, decode(split_part(max(label), ' ', 1), 'hex'),
         decode(split_part(max(label), ' ', 2), 'hex')
  FROM weft.parts() AS part
  WHERE name = 'items_' || generation AND name NOT IN (SELECT name FROM weft.dropped)
    AND generation NOT IN (SELECT generation FROM weft.collections)
  GROUP BY generation
  HAVING bool_or(has_rows) OR count(label) = (SELECT count(*) FROM weft.shards)
  ORDER BY generation
$$;

-- Brings the coordinator and the shards into agreement wherever that can lose nothing.
CREATE PROCEDURE weft.reconcile() LANGUAGE plpgsql AS $$
DECLARE
  shards int := (SELECT count(*) FROM weft.shards);
  one record;
BEGIN
  -- The collections are read as they were before the shards are, so what they name was there.
  FOR one IN
    SELECT generation, basis, next_basis,
      count(*) FILTER (WHERE part.name = 'items_' || generation) = shards AS has_items,
      count(*) FILTER (WHERE label = weft.label_of(collections)) = shards AS labelled,
      count(*) FILTER (WHERE part.name IN (format('sketches_%s_v%s', generation, basis),
                                           format('sketches_%s_v%s', generation, next_basis)))
        = shards * (sign(basis) + sign(next_basis)) AS has_sketches,
      max(substring(part.name FROM '_v(\d+)$')::int) AS highest_basis
    FROM weft.collections JOIN weft.parts() AS part USING (generation)
    GROUP BY generation, basis, next_basis
  LOOP
    IF one.has_items AND NOT one.labelled THEN CALL weft.label_parts(one.generation); END IF;
    CONTINUE WHEN one.has_sketches;
    -- The shards have moved on to a newer basis since the dump, so the sketches are made afresh.
    PERFORM pg_advisory_xact_lock(1, one.generation);
    UPDATE weft.collections SET basis = 0, next_basis = 0, refit_at = 0
    WHERE (generation, basis, next_basis) = (one.generation, one.basis, one.next_basis);
    CONTINUE WHEN NOT FOUND;
    CALL weft.forget_sketches(one.generation, greatest(one.highest_basis, one.basis, one.next_basis));
  END LOOP;
END $$;

-- Drops a collection's sketch tables. Its next basis gets a higher number than any of them had,
-- since a replica may still hold a basis by its number.
CREATE PROCEDURE weft.forget_sketches(generation int, highest_basis int) LANGUAGE plpgsql AS $$
BEGIN
  FOR basis IN 1..coalesce(highest_basis, 0) LOOP
    CALL weft.drop_sharded(format('sketches_%s_v%s', generation, basis));
    INSERT INTO weft.extras VALUES (generation, 'basis', basis::text::bytea, '') ON CONFLICT DO NOTHING;
  END LOOP;
END $$;

-- Makes an unknown collection the coordinator's again.
CREATE PROCEDURE weft.adopt(of_generation int, new_name bytea, new_record bytea) LANGUAGE plpgsql AS $$
DECLARE
  highest_basis int := (SELECT max(substring(name FROM '_v(\d+)$')::int) FROM weft.parts()
                        WHERE generation = of_generation);
BEGIN
  INSERT INTO weft.collections (name, generation, record, refit_at) OVERRIDING SYSTEM VALUE
  VALUES (new_name, of_generation, new_record, 0);
  CALL weft.create_items(of_generation);
  CALL weft.forget_sketches(of_generation, highest_basis);
END $$;

-- Replaces the user and the password with which the coordinator reaches a shard.
CREATE PROCEDURE weft.set_login(shard int, login jsonb) LANGUAGE plpgsql AS $$
DECLARE
  name text := (SELECT server FROM weft.shards WHERE number = shard);
BEGIN
  EXECUTE format('DROP USER MAPPING IF EXISTS FOR CURRENT_USER SERVER %I', name);
  EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I ', name) || coalesce(
    (SELECT 'OPTIONS (' || string_agg(format('%I %L', key, value), ', ') || ')'
     FROM jsonb_each_text(login)), '');
  -- A login that the shard refuses fails the whole change.
  PERFORM public.dblink_exec(name, 'RESET ALL');
END $$;
