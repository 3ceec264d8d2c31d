BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE comments (
	id VARCHAR(32) NOT NULL,
	model_id TEXT NOT NULL,
	author TEXT,
	created DATETIME NOT NULL,
	text TEXT NOT NULL,
	pin TEXT NOT NULL,
	CONSTRAINT pk_comments PRIMARY KEY (id)
);
CREATE TABLE loose_files (
	"key" TEXT NOT NULL,
	due DATETIME NOT NULL,
	CONSTRAINT pk_loose_files PRIMARY KEY ("key")
);
CREATE TABLE model_files (
	model_id VARCHAR(32) NOT NULL,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	sha256 VARCHAR(64) NOT NULL,
	CONSTRAINT pk_model_files PRIMARY KEY (model_id, position),
	CONSTRAINT fk_model_files_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE,
	CONSTRAINT fk_model_files_sha256 FOREIGN KEY(sha256) REFERENCES originals (sha256)
);
INSERT INTO "model_files" VALUES('eff77adc960da2d0fcaf5567',0,'模型.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('d876b6a7edf7e48e7f339387',0,'folder/net.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('d876b6a7edf7e48e7f339387',1,'folder/notes/about.txt','1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28');
CREATE TABLE model_tags (
	model_id VARCHAR(32) NOT NULL,
	tag TEXT NOT NULL,
	CONSTRAINT pk_model_tags PRIMARY KEY (model_id, tag),
	CONSTRAINT fk_model_tags_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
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
	CONSTRAINT pk_models PRIMARY KEY (id),
	CONSTRAINT fk_models_project_id FOREIGN KEY(project_id) REFERENCES projects (id),
	CONSTRAINT uq_models_project_id_name_version UNIQUE (project_id, name, version)
);
INSERT INTO "models" VALUES('eff77adc960da2d0fcaf5567','模型.onnxtxt','onnx',2,126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a','2026-12-26 07:44:11.601156','default',1,'','模型.onnxtxt','模型.onnxtxt',NULL,NULL);
INSERT INTO "models" VALUES('d876b6a7edf7e48e7f339387','folder','onnx',2,141,'52825c1251b37e0c89b45b405e1811c8e8da9ca15c00089d509e112a8c031807','2026-12-26 07:44:11.769595','default',1,'','folder','folder',NULL,NULL);
CREATE TABLE "originals" (
	sha256 VARCHAR(64) NOT NULL,
	size BIGINT NOT NULL,
	"key" TEXT NOT NULL,
	CONSTRAINT pk_originals PRIMARY KEY (sha256)
);
INSERT INTO "originals" VALUES('d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a',126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "originals" VALUES('1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28',15,'1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28');
CREATE TABLE projects (
	id VARCHAR(32) NOT NULL,
	name TEXT NOT NULL,
	folded_name TEXT NOT NULL,
	description TEXT NOT NULL,
	CONSTRAINT pk_projects PRIMARY KEY (id),
	CONSTRAINT uq_projects_folded_name UNIQUE (folded_name)
);
INSERT INTO "projects" VALUES('default','Default','default','');
CREATE TABLE saved_views (
	id VARCHAR(32) NOT NULL,
	model_id TEXT NOT NULL,
	author TEXT,
	created DATETIME NOT NULL,
	name TEXT NOT NULL,
	"query" TEXT NOT NULL,
	CONSTRAINT pk_saved_views PRIMARY KEY (id)
);
CREATE INDEX ix_model_files_sha256 ON model_files (sha256);
CREATE INDEX ix_models_content ON models (content);
CREATE INDEX ix_models_created_id ON models (created, id);
CREATE INDEX ix_models_folded_name_id ON models (folded_name, id);
CREATE INDEX ix_model_tags_tag ON model_tags (tag);
CREATE INDEX ix_saved_views_model_id ON saved_views (model_id);
CREATE INDEX ix_comments_model_id ON comments (model_id);
COMMIT;
