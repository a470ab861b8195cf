BEGIN TRANSACTION;
CREATE TABLE messages (
    position INTEGER PRIMARY KEY,
    msg_id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    sender_session TEXT NOT NULL,
    idempotency_key TEXT,
    target_session TEXT NOT NULL,
    target_name TEXT NOT NULL,
    status TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    prompt TEXT,
    passed_on TEXT NOT NULL,
    outcome TEXT NOT NULL
);
INSERT INTO "messages" VALUES(1,'m-answered','atelier','s-heron',NULL,'s-otter','otter','complete',1790000001.0,1790001801.0,NULL,'{"sender":{"session_id":"s-heron","name":"heron","purpose":"","model":"m1","cwd":"/srv/sample"},"conversation_id":null,"response_schema":null,"hops":0}','{"response":{"publish":true},"error":null,"completed_at":"2026-09-21T14:13:22.000Z"}');
INSERT INTO "messages" VALUES(2,'m-refused','atelier','s-heron',NULL,'s-otter','otter','error',1790000003.0,1790001803.0,NULL,'{"sender":{"session_id":"s-heron","name":"heron","purpose":"","model":"m1","cwd":"/srv/sample"},"conversation_id":null,"response_schema":null,"hops":0}','{"response":null,"error":"no time","completed_at":"2026-09-21T14:13:24.000Z"}');
INSERT INTO "messages" VALUES(3,'m-delivered','atelier','s-heron',NULL,'s-otter','otter','delivered',1790000005.0,1790001805.0,'Still there?','{"sender":{"session_id":"s-heron","name":"heron","purpose":"","model":"m1","cwd":"/srv/sample"},"conversation_id":null,"response_schema":null,"hops":0}','{}');
INSERT INTO "messages" VALUES(4,'m-queued','atelier','s-heron','k-1','s-otter','otter','queued',1790000006.0,1790001806.0,'Où commencer ?','{"sender":{"session_id":"s-heron","name":"heron","purpose":"","model":"m1","cwd":"/srv/sample"},"conversation_id":"c-1","response_schema":{"type":"object"},"hops":2}','{}');
CREATE TABLE names (session_id TEXT PRIMARY KEY, project TEXT NOT NULL, name TEXT NOT NULL);
INSERT INTO "names" VALUES('s-heron','atelier','heron');
INSERT INTO "names" VALUES('s-otter','atelier','otter');
CREATE UNIQUE INDEX outboxes ON messages (sender_session, project, idempotency_key);
CREATE INDEX inboxes ON messages (target_session, expires) WHERE prompt IS NOT NULL;
CREATE INDEX finished ON messages (expires) WHERE prompt IS NULL;
COMMIT;
PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
