BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0005');
CREATE TABLE attempts (
	digest VARCHAR(64) NOT NULL,
	made INTEGER NOT NULL,
	expires DATETIME NOT NULL,
	CONSTRAINT pk_attempts PRIMARY KEY (digest)
);
INSERT INTO "attempts" VALUES('15c528991a8817c9f5dabb9b222be220db8d10a920e1007d39e42961301476be',0,'2026-12-31 05:31:57.038274');
INSERT INTO "attempts" VALUES('799ee063b115cfb2575e16989a07e5dd64af45fbe091e0b8508176b6e320cb2f',0,'2026-12-31 05:31:57.043141');
INSERT INTO "attempts" VALUES('5d0e5f45a5933e3c563340f262b6ce0177414b17505219d8cd551acab33fe3c8',0,'2026-12-31 05:31:57.043550');
CREATE TABLE comments (
	id VARCHAR(32) NOT NULL,
	model_id TEXT NOT NULL,
	author TEXT,
	created DATETIME NOT NULL,
	text TEXT NOT NULL,
	pin TEXT NOT NULL,
	CONSTRAINT pk_comments PRIMARY KEY (id)
);
INSERT INTO "comments" VALUES('336622642fc0bee0','07a7b96793311e92348d1c1e','root','2026-12-26 07:43:54.294921','A comment','{"id":"o1","kind":"op","name":"","op":"Softmax"}');
CREATE TABLE fence (
	id INTEGER NOT NULL, 
	missing INTEGER, 
	CONSTRAINT pk_fence PRIMARY KEY (id), 
	CONSTRAINT fk_fence_missing FOREIGN KEY(missing) REFERENCES fence (id) DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE loose_files (
	"key" TEXT NOT NULL,
	due DATETIME NOT NULL,
	CONSTRAINT pk_loose_files PRIMARY KEY ("key")
);
CREATE TABLE members (
	project_id VARCHAR(32) NOT NULL,
	name VARCHAR(64) NOT NULL,
	role VARCHAR(16) NOT NULL,
	own BOOLEAN NOT NULL,
	CONSTRAINT pk_members PRIMARY KEY (project_id, name),
	CONSTRAINT fk_members_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE,
	CONSTRAINT fk_members_name FOREIGN KEY(name) REFERENCES users (name)
);
INSERT INTO "members" VALUES('baccbbe992b4df42','root','admin',0);
INSERT INTO "members" VALUES('baccbbe992b4df42','person1','viewer',0);
INSERT INTO "members" VALUES('9c7e4fc22079fcae','root','admin',0);
CREATE TABLE model_files (
	model_id VARCHAR(32) NOT NULL,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	sha256 VARCHAR(64) NOT NULL,
	CONSTRAINT pk_model_files PRIMARY KEY (model_id, position),
	CONSTRAINT fk_model_files_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE,
	CONSTRAINT fk_model_files_sha256 FOREIGN KEY(sha256) REFERENCES originals (sha256)
);
INSERT INTO "model_files" VALUES('93a4ca4b8b5911130c2b2de4',0,'模型.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('68cff529ab1dcd1917ca17b0',0,'folder/net.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('68cff529ab1dcd1917ca17b0',1,'folder/notes/about.txt','1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28');
INSERT INTO "model_files" VALUES('02d61a0721118185c64756b6',0,'net.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('07a7b96793311e92348d1c1e',0,'net.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('c4ee922bbb8ea590f495373f',0,'outline.zip','1903fb318dcf42e13555365faa0d5a0e8c43c48b8fa18adf777dda1a66ab8964');
CREATE TABLE model_tags (
	model_id VARCHAR(32) NOT NULL,
	tag TEXT NOT NULL,
	CONSTRAINT pk_model_tags PRIMARY KEY (model_id, tag),
	CONSTRAINT fk_model_tags_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
INSERT INTO "model_tags" VALUES('07a7b96793311e92348d1c1e','prod');
CREATE TABLE "models" (
	id VARCHAR(32) NOT NULL,
	name TEXT NOT NULL,
	format TEXT NOT NULL,
	ops BIGINT NOT NULL,
	size BIGINT NOT NULL,
	content VARCHAR(64) NOT NULL,
	created DATETIME NOT NULL,
	project_id VARCHAR(32) NOT NULL,
	version INTEGER NOT NULL,
	description TEXT NOT NULL,
	folded_name TEXT NOT NULL,
	folded_text TEXT NOT NULL,
	owner TEXT,
	trashed DATETIME,
	origin TEXT, absent_weights TEXT,
	CONSTRAINT pk_models PRIMARY KEY (id),
	CONSTRAINT fk_models_project_id FOREIGN KEY(project_id) REFERENCES projects (id),
	CONSTRAINT uq_models_project_id_name_version UNIQUE (project_id, name, version)
);
INSERT INTO "models" VALUES('93a4ca4b8b5911130c2b2de4','模型.onnxtxt','onnx',2,126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a','2026-12-26 07:43:53.502053','default',1,'','模型.onnxtxt','模型.onnxtxt
onnx

root','root',NULL,NULL,NULL);
INSERT INTO "models" VALUES('68cff529ab1dcd1917ca17b0','folder','onnx',2,141,'52825c1251b37e0c89b45b405e1811c8e8da9ca15c00089d509e112a8c031807','2026-12-26 07:43:53.657915','default',1,'','folder','folder
onnx

root','root',NULL,NULL,NULL);
INSERT INTO "models" VALUES('02d61a0721118185c64756b6','net.onnxtxt','onnx',2,126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a','2026-12-26 07:43:53.832562','baccbbe992b4df42',1,'','net.onnxtxt','net.onnxtxt
onnx

root','root','2026-12-26 07:43:54.135728',NULL,NULL);
INSERT INTO "models" VALUES('07a7b96793311e92348d1c1e','net.onnxtxt','onnx',2,126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a','2026-12-26 07:43:53.989157','baccbbe992b4df42',2,'Described','net.onnxtxt','net.onnxtxt
onnx
described
root
prod','root',NULL,NULL,NULL);
INSERT INTO "models" VALUES('c4ee922bbb8ea590f495373f','alone.onnx','onnx',8,9523,'1903fb318dcf42e13555365faa0d5a0e8c43c48b8fa18adf777dda1a66ab8964','2026-12-31 05:16:58.127603','9c7e4fc22079fcae',1,'','alone.onnx','alone.onnx
onnx

root','root',NULL,NULL,'withheld');
CREATE TABLE noted_files (
	model_id TEXT NOT NULL, 
	path TEXT NOT NULL, 
	likeness VARCHAR(64) NOT NULL, 
	CONSTRAINT pk_noted_files PRIMARY KEY (model_id)
);
CREATE TABLE "originals" (
	sha256 VARCHAR(64) NOT NULL,
	size BIGINT NOT NULL,
	"key" TEXT NOT NULL,
	CONSTRAINT pk_originals PRIMARY KEY (sha256)
);
INSERT INTO "originals" VALUES('d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a',126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a.603560ed8797');
INSERT INTO "originals" VALUES('1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28',15,'1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28.0a32a163bdef');
INSERT INTO "originals" VALUES('1903fb318dcf42e13555365faa0d5a0e8c43c48b8fa18adf777dda1a66ab8964',9523,'1903fb318dcf42e13555365faa0d5a0e8c43c48b8fa18adf777dda1a66ab8964.c0b0d7e94f1e');
CREATE TABLE projects (
	id VARCHAR(32) NOT NULL,
	name TEXT NOT NULL,
	folded_name TEXT NOT NULL,
	description TEXT NOT NULL,
	CONSTRAINT pk_projects PRIMARY KEY (id),
	CONSTRAINT uq_projects_folded_name UNIQUE (folded_name)
);
INSERT INTO "projects" VALUES('default','Default','default','');
INSERT INTO "projects" VALUES('baccbbe992b4df42','Vision','vision','A project');
INSERT INTO "projects" VALUES('9c7e4fc22079fcae','Graphs','graphs','');
CREATE TABLE receipts (
	digest VARCHAR(64) NOT NULL, 
	made VARCHAR(32) NOT NULL, 
	expires DATETIME NOT NULL, 
	CONSTRAINT pk_receipts PRIMARY KEY (digest)
);
INSERT INTO "receipts" VALUES('608ec8842ed89ea7b1e40db6750d9b36c74e3fb044cb4f6c95441537ed103cd3','336622642fc0bee0','2027-01-05 23:43:51.948304');
CREATE TABLE saved_views (
	id VARCHAR(32) NOT NULL,
	model_id TEXT NOT NULL,
	author TEXT,
	created DATETIME NOT NULL,
	name TEXT NOT NULL,
	"query" TEXT NOT NULL,
	CONSTRAINT pk_saved_views PRIMARY KEY (id)
);
INSERT INTO "saved_views" VALUES('3b9afbd9de271654','07a7b96793311e92348d1c1e','root','2026-12-26 07:43:54.196168','End','node=o1');
CREATE TABLE sessions (
	digest VARCHAR(64) NOT NULL,
	name VARCHAR(64) NOT NULL,
	expires DATETIME NOT NULL,
	CONSTRAINT pk_sessions PRIMARY KEY (digest),
	CONSTRAINT fk_sessions_name FOREIGN KEY(name) REFERENCES users (name)
);
INSERT INTO "sessions" VALUES('e522b92590c91b2fd65cfbf23690d1ab27d5383de291a0944341a86e6bb67d5d','root','2027-01-09 07:43:53.295722');
INSERT INTO "sessions" VALUES('ed78b29624ffc566d874432598e78dd962a52f23278de4e20357d2b50a63fe4c','person1','2027-01-09 07:43:56.208970');
CREATE TABLE shares (
	id VARCHAR(32) NOT NULL,
	digest VARCHAR(64) NOT NULL,
	model_id TEXT NOT NULL,
	author VARCHAR(64) NOT NULL,
	"query" TEXT NOT NULL,
	expires DATETIME NOT NULL,
	CONSTRAINT pk_shares PRIMARY KEY (id),
	CONSTRAINT uq_shares_digest UNIQUE (digest),
	CONSTRAINT fk_shares_author FOREIGN KEY(author) REFERENCES users (name)
);
INSERT INTO "shares" VALUES('2b66a1817b186ae9','8a28e35fb5f38a82582caca5aca7dab20c6ff6aadcd3a95dafe88f2b05557e96','07a7b96793311e92348d1c1e','root','','2026-12-27 07:43:56.474069');
CREATE TABLE tickets (
	digest VARCHAR(64) NOT NULL,
	kind VARCHAR(16) NOT NULL,
	note TEXT NOT NULL,
	expires DATETIME NOT NULL,
	CONSTRAINT pk_tickets PRIMARY KEY (digest)
);
INSERT INTO "tickets" VALUES('e06d16147e8bca4d0e9e114562fa1cd3c508c3049cc3f8bb5644637be2cd2ecb','browser','root','2027-06-29 05:16:57.768205');
CREATE TABLE tokens (
	id VARCHAR(32) NOT NULL,
	digest VARCHAR(64) NOT NULL,
	name VARCHAR(64) NOT NULL,
	label TEXT NOT NULL,
	created DATETIME NOT NULL,
	used DATETIME,
	CONSTRAINT pk_tokens PRIMARY KEY (id),
	CONSTRAINT uq_tokens_digest UNIQUE (digest),
	CONSTRAINT fk_tokens_name FOREIGN KEY(name) REFERENCES users (name)
);
INSERT INTO "tokens" VALUES('5d0ee6d7d623284d','0da7234dd3ecd02b77bfa258b74ec4bb49da7830692d05fd0b52cf314791276c','root','CI','2026-12-26 07:43:56.371927',NULL);
CREATE TABLE transfers (
	id VARCHAR(32) NOT NULL, 
	owner TEXT, 
	likeness VARCHAR(64), 
	"plan" TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	received BIGINT NOT NULL, 
	parts TEXT NOT NULL, 
	state TEXT NOT NULL, 
	failure TEXT, 
	redrawn BOOLEAN NOT NULL, 
	model_id VARCHAR(32), 
	expires DATETIME NOT NULL, 
	CONSTRAINT pk_transfers PRIMARY KEY (id)
);
CREATE TABLE trash_policy (
	since DATETIME NOT NULL, 
	days INTEGER, 
	CONSTRAINT pk_trash_policy PRIMARY KEY (since)
);
INSERT INTO "trash_policy" VALUES('2026-12-29 23:43:51.938475',36500);
CREATE TABLE users (
	name VARCHAR(64) NOT NULL,
	password TEXT,
	identity VARCHAR(64),
	admin BOOLEAN NOT NULL,
	disabled BOOLEAN NOT NULL,
	created DATETIME NOT NULL,
	CONSTRAINT pk_users PRIMARY KEY (name),
	CONSTRAINT uq_users_identity UNIQUE (identity)
);
INSERT INTO "users" VALUES('root','$argon2id$v=19$m=65536,t=3,p=4$PhPxYgHhAcs5p+7GbDqSfw$nvS1okWCZuKTp0ysWuXxKZmHrFI1PBxW12VW7uW6NlM',NULL,1,0,'2026-12-26 07:43:53.282419');
INSERT INTO "users" VALUES('person1','$argon2id$v=19$m=65536,t=3,p=4$kofNtUQFFjVClf+8Hgp//w$2WYHdYilGiPzDuMowXdKgizbTW4rsQrtoq6EdYyfUxM',NULL,0,0,'2026-12-26 07:43:55.334466');
CREATE INDEX ix_model_files_sha256 ON model_files (sha256);
CREATE INDEX ix_models_created_id ON models (created, id);
CREATE INDEX ix_models_content ON models (content);
CREATE INDEX ix_models_folded_name_id ON models (folded_name, id);
CREATE INDEX ix_model_tags_tag ON model_tags (tag);
CREATE INDEX ix_saved_views_model_id ON saved_views (model_id);
CREATE INDEX ix_comments_model_id ON comments (model_id);
CREATE INDEX ix_members_name ON members (name);
CREATE INDEX ix_sessions_name ON sessions (name);
CREATE INDEX ix_tokens_name ON tokens (name);
CREATE INDEX ix_sessions_expires ON sessions (expires);
CREATE INDEX ix_shares_expires ON shares (expires);
CREATE INDEX ix_tickets_expires ON tickets (expires);
CREATE INDEX ix_attempts_expires ON attempts (expires);
CREATE INDEX ix_shares_model_id ON shares (model_id);
CREATE INDEX ix_receipts_expires ON receipts (expires);
CREATE INDEX ix_noted_files_likeness ON noted_files (likeness);
CREATE TRIGGER fence_projects_insert AFTER insert ON projects BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_projects_update AFTER update ON projects BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_projects_delete AFTER delete ON projects BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_models_insert AFTER insert ON models BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_models_update AFTER update ON models BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_models_delete AFTER delete ON models BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_tags_insert AFTER insert ON model_tags BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_tags_update AFTER update ON model_tags BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_tags_delete AFTER delete ON model_tags BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_files_insert AFTER insert ON model_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_files_update AFTER update ON model_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_model_files_delete AFTER delete ON model_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_originals_insert AFTER insert ON originals BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_originals_update AFTER update ON originals BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_originals_delete AFTER delete ON originals BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_loose_files_insert AFTER insert ON loose_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_loose_files_update AFTER update ON loose_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_loose_files_delete AFTER delete ON loose_files BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_saved_views_insert AFTER insert ON saved_views BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_saved_views_update AFTER update ON saved_views BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_saved_views_delete AFTER delete ON saved_views BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_comments_insert AFTER insert ON comments BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_comments_update AFTER update ON comments BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_comments_delete AFTER delete ON comments BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_users_insert AFTER insert ON users BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_users_update AFTER update ON users BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_users_delete AFTER delete ON users BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_members_insert AFTER insert ON members BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_members_update AFTER update ON members BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_members_delete AFTER delete ON members BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_sessions_insert AFTER insert ON sessions BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_sessions_update AFTER update ON sessions BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_sessions_delete AFTER delete ON sessions BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tokens_insert AFTER insert ON tokens BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tokens_update AFTER update ON tokens BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tokens_delete AFTER delete ON tokens BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_shares_insert AFTER insert ON shares BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_shares_update AFTER update ON shares BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_shares_delete AFTER delete ON shares BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tickets_insert AFTER insert ON tickets BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tickets_update AFTER update ON tickets BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_tickets_delete AFTER delete ON tickets BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_attempts_insert AFTER insert ON attempts BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_attempts_update AFTER update ON attempts BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE TRIGGER fence_attempts_delete AFTER delete ON attempts BEGIN INSERT INTO fence (missing) VALUES (-1); END;
CREATE INDEX ix_transfers_model_id ON transfers (model_id);
COMMIT;
