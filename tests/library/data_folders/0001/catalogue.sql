BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE model_files (
	model_id VARCHAR(32) NOT NULL,
	position INTEGER NOT NULL,
	name TEXT NOT NULL,
	sha256 VARCHAR(64) NOT NULL,
	CONSTRAINT pk_model_files PRIMARY KEY (model_id, position),
	CONSTRAINT fk_model_files_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE,
	CONSTRAINT fk_model_files_sha256 FOREIGN KEY(sha256) REFERENCES originals (sha256)
);
INSERT INTO "model_files" VALUES('57bd00747a98b85daf72245e',0,'模型.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('49d01d71fe9836f67dec6664',0,'folder/net.onnxtxt','d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a');
INSERT INTO "model_files" VALUES('49d01d71fe9836f67dec6664',1,'folder/notes/about.txt','1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28');
CREATE TABLE models (
	id VARCHAR(32) NOT NULL,
	name TEXT NOT NULL,
	format TEXT NOT NULL,
	ops BIGINT NOT NULL,
	size BIGINT NOT NULL,
	content VARCHAR(64) NOT NULL,
	created DATETIME NOT NULL,
	CONSTRAINT pk_models PRIMARY KEY (id)
);
INSERT INTO "models" VALUES('57bd00747a98b85daf72245e','模型.onnxtxt','onnx',2,126,'d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a','2026-01-02 03:04:05.000000');
INSERT INTO "models" VALUES('49d01d71fe9836f67dec6664','folder','onnx',2,141,'52825c1251b37e0c89b45b405e1811c8e8da9ca15c00089d509e112a8c031807','2026-01-02 03:04:06.000000');
CREATE TABLE originals (
	sha256 VARCHAR(64) NOT NULL,
	size BIGINT NOT NULL,
	CONSTRAINT pk_originals PRIMARY KEY (sha256)
);
INSERT INTO "originals" VALUES('d36e9f6a7f601f15caa83893f9b2739aebccdca8a99173b1f64d8af17f669e0a',126);
INSERT INTO "originals" VALUES('1a66bede339669f0cf9cfb2066bc63aec00d0079c0741c5c15d7ac4c2649bf28',15);
CREATE INDEX ix_models_content ON models (content);
CREATE INDEX ix_models_created_id ON models (created, id);
CREATE INDEX ix_model_files_sha256 ON model_files (sha256);
COMMIT;
