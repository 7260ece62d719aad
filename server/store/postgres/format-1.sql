-- The coordinator's part of the store, in format 1. A new store is made by this and then by each
-- later format's file, so it is the same as one that was migrated. docs/storage.md describes it.

CREATE EXTENSION IF NOT EXISTS postgres_fdw;
CREATE EXTENSION IF NOT EXISTS dblink WITH SCHEMA public;
CREATE SCHEMA weft;

-- The schema on the shards is this store's alone, so that two stores can share a shard.
CREATE TABLE weft.format AS
  SELECT 1 AS version, 'weft_' || left(md5(gen_random_uuid()::text), 12) AS shard_schema;
CREATE TABLE weft.shards (number int PRIMARY KEY, server text NOT NULL, place text NOT NULL);

CREATE TABLE weft.collections (
  name bytea PRIMARY KEY,
  generation int GENERATED ALWAYS AS IDENTITY UNIQUE,
  record bytea NOT NULL,
  basis int NOT NULL DEFAULT 0,       -- That searches use. 0 is none.
  next_basis int NOT NULL DEFAULT 0,  -- That is being filled.
  refit_at bigint NOT NULL DEFAULT 1  -- A revision.
);

-- A collection's revision is the sum of its rows. There are several, so that writers seldom meet.
CREATE TABLE weft.revisions (
  generation int REFERENCES weft.collections (generation) ON DELETE CASCADE,
  slot int,
  writes bigint NOT NULL,
  PRIMARY KEY (generation, slot)
);

CREATE TABLE weft.extras (
  generation int REFERENCES weft.collections (generation) ON DELETE CASCADE,
  kind text CHECK (kind IN ('scene', 'derived', 'basis')),
  name bytea,
  value bytea NOT NULL,
  PRIMARY KEY (generation, kind, name)
);

-- An upload can always be sent again, so it need not outlive a crash.
CREATE UNLOGGED TABLE weft.uploads (
  id text PRIMARY KEY,
  size bigint NOT NULL,
  received bigint NOT NULL DEFAULT 0,
  used timestamptz NOT NULL DEFAULT now()
);
CREATE UNLOGGED TABLE weft.upload_chunks (
  id text REFERENCES weft.uploads ON DELETE CASCADE,
  start bigint,
  data bytea STORAGE EXTERNAL NOT NULL,
  PRIMARY KEY (id, start)
);

CREATE FUNCTION weft.revision(of_generation int) RETURNS bigint LANGUAGE sql STABLE
  RETURN (SELECT coalesce(sum(writes), 0) FROM weft.revisions WHERE generation = of_generation);

-- `place` is the shard's connection options, without its user's.
CREATE PROCEDURE weft.add_shard(number int, place jsonb, login jsonb) LANGUAGE plpgsql AS $$
DECLARE
  server text := 'weft_shard_' || number;
  -- A search goes on through the graph until it has enough rows that pass its filter.
  -- In strict order it would throw away the near rows that it finds late.
  settings text := concat_ws(' ', place ->> 'options',
    '-c hnsw.ef_search=100 -c hnsw.iterative_scan=relaxed_order -c jit=off',
    '-c synchronous_commit=on -c tcp_keepalives_idle=20 -c tcp_keepalives_interval=10',
    '-c tcp_keepalives_count=3 -c tcp_user_timeout=50000');
  options jsonb := '{"connect_timeout": "5", "tcp_user_timeout": "20000", "keepalives_idle": "10"}'
    || place || jsonb_build_object('options', settings, 'extensions', 'vector',
                                   'batch_size', '128', 'parallel_commit', 'true');
BEGIN
  INSERT INTO weft.shards VALUES (number, server, place::text);
  EXECUTE format('CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw OPTIONS (%s)', server,
    (SELECT string_agg(format('%I %L', key, value), ', ') FROM jsonb_each_text(options)));
  EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I ', server) || coalesce(
    (SELECT 'OPTIONS (' || string_agg(format('%I %L', key, value), ', ') || ')'
     FROM jsonb_each_text(login)), '');
  PERFORM public.dblink_exec(server, format(
    'CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public; CREATE SCHEMA IF NOT EXISTS %I',
    (SELECT shard_schema FROM weft.format)));
END $$;

-- format-2.sql has weft.create_sharded.
SET LOCAL check_function_bodies = off;

CREATE PROCEDURE weft.create_items(generation int) LANGUAGE sql AS $$
  CALL weft.create_sharded('items_' || generation,
    ', version bigint, record bytea, label bytea, scene bytea, tags bigint[], numbers jsonb, bounds box',
    ARRAY['USING gin (tags)']);
  CALL weft.create_sharded('attachments_' || generation,
    ', thumbnail bytea, original bytea, framing bytea', NULL);
$$;

CREATE PROCEDURE weft.create_sketches(generation int, basis int, size int) LANGUAGE sql AS $$
  CALL weft.create_sharded(format('sketches_%s_v%s', generation, basis),
    format(', sketch public.vector(%s), tags bigint[], numbers jsonb, bounds box', size),
    ARRAY['USING hnsw (sketch public.vector_l2_ops) WITH (m = 12, ef_construction = 48)',
          'USING gin (tags)', '(id) WHERE sketch IS NULL']);
$$;
