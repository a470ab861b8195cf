BEGIN TRANSACTION;
CREATE TABLE claims (msg_id TEXT PRIMARY KEY, kind TEXT, pid INTEGER, started TEXT);
INSERT INTO "claims" VALUES('m-open','inbox',5000001,'1001');
CREATE TABLE listeners (
    session_id TEXT, kind TEXT, pid INTEGER, started TEXT, PRIMARY KEY (session_id, pid));
INSERT INTO "listeners" VALUES('s-otter','serve',5000001,'1001');
CREATE TABLE messages (
    msg_id TEXT PRIMARY KEY, project TEXT, sender_session TEXT, sender_name TEXT, target_session TEXT,
    target_name TEXT, conversation_id TEXT, hops INTEGER, created_at REAL, expires_at REAL, status TEXT,
    completed_at REAL, thread TEXT, inbound INTEGER, shown INTEGER DEFAULT 0, drafted INTEGER DEFAULT 0,
    error TEXT, response_schema TEXT, response TEXT, prompt TEXT);
INSERT INTO "messages" VALUES('m-done','atelier','s-otter','otter','s-heron','heron','',0,1790000005.0,1790001805.0,'complete',1790000015.0,'atelier@s-heron s-otter',0,0,0,'','null','{"publish": true}','May I publish?');
INSERT INTO "messages" VALUES('m-failed','atelier','s-otter','otter','s-heron','heron','',0,1790000006.0,1790001806.0,'error',1790000016.0,'atelier@s-heron s-otter',0,0,0,'no time','null','null',NULL);
INSERT INTO "messages" VALUES('m-open','atelier','s-heron','heron','s-otter','otter','c-1',2,1790000020.0,1790001820.0,'delivered',NULL,'atelier#c-1',1,1,1,'','{"type": "object"}','null','Où commencer ?');
CREATE TABLE unconfirmed (
    key TEXT PRIMARY KEY, request TEXT, at REAL, pid INTEGER, started TEXT);
INSERT INTO "unconfirmed" VALUES('000102030405060708090a0b0c0d0e0f','["s-otter", "heron", "Ready?", "", null, ""]',1790000060.0,5000001,'');
CREATE TABLE undelivered (
    msg_id TEXT, response TEXT, error TEXT, PRIMARY KEY (msg_id, response, error));
INSERT INTO "undelivered" VALUES('m-failed','"Too late."','refused');
CREATE INDEX by_time ON messages (project, created_at);
CREATE INDEX by_thread ON messages (thread, created_at);
CREATE INDEX still_open ON messages (project) WHERE status IN ('queued', 'delivered');
CREATE INDEX with_draft ON messages (project) WHERE drafted;
COMMIT;
PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
