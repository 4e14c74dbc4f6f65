SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.approvals (
    id text NOT NULL COLLATE pg_catalog."C",
    created bigint NOT NULL,
    expires bigint NOT NULL,
    used bigint NOT NULL,
    approvers bigint NOT NULL,
    requester_id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    requester text NOT NULL COLLATE pg_catalog."C",
    held_call text NOT NULL COLLATE pg_catalog."C",
    votes text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    server text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL COLLATE pg_catalog."C",
    decision text NOT NULL COLLATE pg_catalog."C",
    meter text NOT NULL COLLATE pg_catalog."C",
    publisher text NOT NULL COLLATE pg_catalog."C",
    words text NOT NULL COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.counters (
    name text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL
);
CREATE TABLE public.documents (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    updated bigint NOT NULL,
    expires bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.quotas (
    name text NOT NULL COLLATE pg_catalog."C",
    span bigint NOT NULL,
    ends bigint NOT NULL,
    used bigint NOT NULL,
    granted bigint NOT NULL
);
CREATE TABLE public.shared (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
INSERT INTO public.approvals VALUES ('3ce8df4f2d17287f0e39e80d5bf7bd3f', 1798735969230910, 1798739569230910, 0, 1, 'key:7578a0392909194c', 'vg1:sha256:f2264852513b3171bc9b3b3affcea06ccdc30b58d14261b5ff4cc97ed90ee256', 'pending', '{"id":"key:7578a0392909194c","name":"nightly","groups":[],"role":"admin","kind":"machine"}', '{"digest":"vg1:sha256:f2264852513b3171bc9b3b3affcea06ccdc30b58d14261b5ff4cc97ed90ee256","name":"notes","server":"file:${project}/notes/server.js","subject":"vg1:sha256:96ebfc8c8c3dd07e5adfa30e8a4e7eea597bceef865d3e8a5ecba2da867249c0","publisher":null,"tier":"unknown publisher","tool":"delete_note","toolDigest":"vg1:sha256:18d7294bf17a967c054d4c71416098c7310a5d1c636d3cebfffdf9307875c46f","risk":{"riskLevel":"high","category":"delete","blastRadius":"item","reversibility":"none","sideEffects":["state_loss"],"approvalRecommendation":"single","minTrustLevel":3,"destructive":true},"reason":"a machine is making a destructive call (policy rule default-machine-destructive); and its name says `delete`, so it deletes","arguments":{},"mayLast":false,"approvers":1}', '[]');
INSERT INTO public.audit VALUES (1, 1798735969037777, 0, 0, 'key:7578a0392909194c', 'nightly', '', '7578a0392909194c', 'key', 'issued', '', '', 'key:7578a0392909194c
nightly
7578a0392909194c
key
issued
admin in [] until 2028-01-01t16:52:49z
operator:reviewer@example.com
', '{"at":"2026-12-31T16:52:49.037777309Z","user":"key:7578a0392909194c","userName":"nightly","about":{},"event":{"event":"key","decision":"issued","item":"7578a0392909194c","reason":"Admin in [] until 2028-01-01T16:52:49Z","by":"operator:reviewer@example.com"}}');
INSERT INTO public.audit VALUES (2, 1798735969130984, 0, 0, 'key:7578a0392909194c', 'nightly', 'notes', '', 'start', 'admitted', 'publisher:unknown', '', 'key:7578a0392909194c
nightly
notes
start
admitted
publisher:unknown
file:${project}/notes/server.js
is approved: reviewer@example.com signed connect for local code 3fea0ecdf810 on 2026-12-31
', '{"at":"2026-12-31T16:52:49.130984279Z","user":"key:7578a0392909194c","userName":"nightly","about":{"name":"notes","server":"file:${project}/notes/server.js","subject":"vg1:sha256:96ebfc8c8c3dd07e5adfa30e8a4e7eea597bceef865d3e8a5ecba2da867249c0","tier":"community","meter":"publisher:unknown"},"event":{"event":"start","decision":"admitted","reason":"is approved: reviewer@example.com signed CONNECT for local code 3fea0ecdf810 on 2026-12-31"}}');
INSERT INTO public.audit VALUES (3, 1798735969192030, 1, 0, 'key:7578a0392909194c', 'nightly', 'notes', 'tool echo', 'call', 'allowed', 'publisher:unknown', '', 'key:7578a0392909194c
nightly
notes
tool echo
call
allowed
publisher:unknown
file:${project}/notes/server.js
vetgate
{}', '{"at":"2026-12-31T16:52:49.192030084Z","user":"key:7578a0392909194c","userName":"nightly","about":{"name":"notes","server":"file:${project}/notes/server.js","subject":"vg1:sha256:96ebfc8c8c3dd07e5adfa30e8a4e7eea597bceef865d3e8a5ecba2da867249c0","tier":"community","meter":"publisher:unknown"},"event":{"event":"call","decision":"allowed","item":"tool echo","client":"vetgate","call":1,"risk":"low","arguments":"{}"}}');
INSERT INTO public.audit VALUES (4, 1798735969200426, 0, 0, 'key:7578a0392909194c', 'nightly', 'notes', 'tool delete_note', 'call', 'held', 'publisher:unknown', '', 'key:7578a0392909194c
nightly
notes
tool delete_note
call
held
publisher:unknown
file:${project}/notes/server.js
a machine is making a destructive call (policy rule default-machine-destructive); and its name says `delete`, so it deletes
vetgate
{}', '{"at":"2026-12-31T16:52:49.200426983Z","user":"key:7578a0392909194c","userName":"nightly","about":{"name":"notes","server":"file:${project}/notes/server.js","subject":"vg1:sha256:96ebfc8c8c3dd07e5adfa30e8a4e7eea597bceef865d3e8a5ecba2da867249c0","tier":"community","meter":"publisher:unknown"},"event":{"event":"call","decision":"held","item":"tool delete_note","reason":"a machine is making a destructive call (policy rule default-machine-destructive); and its name says `delete`, so it deletes","client":"vetgate","call":2,"risk":"high","destructive":true,"arguments":"{}"}}');
INSERT INTO public.audit VALUES (5, 1798735969236790, 0, 0, 'key:7578a0392909194c', 'nightly', '', 'laptop', 'discover', 'reported', '', '', 'key:7578a0392909194c
nightly
laptop
discover
reported
1 shadow server
', '{"at":"2026-12-31T16:52:49.236790064Z","user":"key:7578a0392909194c","userName":"nightly","about":{},"event":{"event":"discover","decision":"reported","item":"laptop","reason":"1 shadow server"}}');
INSERT INTO public.audit VALUES (6, 1798735969278460, 0, 0, 'key:7578a0392909194c', 'nightly', 'atlas', 'npx -y atlas-notes', 'submission', 'submitted', '', '', 'key:7578a0392909194c
nightly
atlas
npx -y atlas-notes
submission
submitted
for maps.
', '{"at":"2026-12-31T16:52:49.278460619Z","user":"key:7578a0392909194c","userName":"nightly","about":{"name":"atlas"},"event":{"event":"submission","decision":"submitted","item":"npx -y atlas-notes","reason":"For maps."}}');
INSERT INTO public.audit VALUES (7, 1798735969295508, 0, 0, 'key:7578a0392909194c', 'nightly', 'notes', 'local code 3fea0ecdf810', 'revoke', 'revoked', 'publisher:unknown', '', 'key:7578a0392909194c
nightly
notes
local code 3fea0ecdf810
revoke
revoked
publisher:unknown
file:${project}/notes/server.js
paused for the sample.
', '{"at":"2026-12-31T16:52:49.295508593Z","user":"key:7578a0392909194c","userName":"nightly","about":{"name":"notes","server":"file:${project}/notes/server.js","subject":"vg1:sha256:96ebfc8c8c3dd07e5adfa30e8a4e7eea597bceef865d3e8a5ecba2da867249c0","tier":"community","meter":"publisher:unknown"},"event":{"event":"revoke","decision":"revoked","item":"local code 3fea0ecdf810","reason":"Paused for the sample."}}');
INSERT INTO public.counters VALUES ('schema', 1);
INSERT INTO public.counters VALUES ('shared', 1798735969307269);
INSERT INTO public.documents VALUES ('identity-link', '4d15c3530ddf08fe1d36b6be7501fed07d537b5443390a913d37a18e6f1b8d4b', '', 1798735969084257, 1798735969084257, 1798736569083012, '"iFtpXltSFRQKIuUpLL8ninEI22k8VdDkNEJbxw6Ewh61Pbk5YF5bmPI6Bzufjx6iTYU8w3VH5p0AQPUMVA0DgoUCbX1y3CAmt8P8AiKBV/mh5OSskeb0+d53FeniX00P0x6O3z5MbMWenxEJvcV6rErHQ9VeZZc36RlLN/7aLNsQ+Y57fsOA"');
INSERT INTO public.documents VALUES ('shadow-report', '70160a695c0e6facf937d604d88b79e1db8b51b9da5946dd02e572c4b7d86362', 'key:7578a0392909194c', 1798735969262438, 1798735969262438, 1801327969254360, '{"sender":"nightly","report":{"machine":"laptop","servers":[{"name":"stray","client":"cursor","id":null,"version":null,"tier":null}]}}');
INSERT INTO public.documents VALUES ('submission', '3ade85773adbd00fe34009723cad6982', 'key:7578a0392909194c', 1798735969286662, 1798735969286662, 9223372036854775807, '{"id":"3ade85773adbd00fe34009723cad6982","name":"atlas","wanted":{"command":["npx","-y","atlas-notes"]},"reason":"For maps.","submitter":{"id":"key:7578a0392909194c","name":"nightly"},"created":"2026-12-31T16:52:49.271602922Z","reviewer":null,"progress":{"state":"waiting"},"decisions":[]}');
INSERT INTO public.quotas VALUES ('600/minute ["key:7578a0392909194c",null]', 60000000, 1798736029103472, 12, 12);
INSERT INTO public.quotas VALUES ('submissions of key:7578a0392909194c', 86400000000, 1798822369272576, 1, 1);
INSERT INTO public.shared VALUES ('key', '7578a0392909194c', '', 1830358369037762, '{"id":"7578a0392909194c","hash":"1397648bc7875a1815e4e616ec8ae889250813e33d74967d6838a74fca133484","principal":{"id":"key:7578a0392909194c","name":"nightly","groups":[],"role":"admin","kind":"machine"},"createdBy":"operator:reviewer@example.com","created":"2026-12-31T16:52:49.037762752Z","expires":"2028-01-01T16:52:49.037762752Z"}');
INSERT INTO public.shared VALUES ('revocation', 'file:${project}/retired/server.js', 'b325b4ebbb084e2563c3f691fa53c9c436dd15c095cab0c416661c8c4e49c8d8', 1798735955171620, '{"server":"file:${project}/retired/server.js","artifact":"vg1:sha256:b325b4ebbb084e2563c3f691fa53c9c436dd15c095cab0c416661c8c4e49c8d8","by":"reviewer@example.com","reason":"It is no longer kept up.","at":"2026-12-31T16:52:35.171620269Z"}');
INSERT INTO public.shared VALUES ('revocation', 'file:${project}/notes/server.js', '3fea0ecdf810329a4df6004ba68f7251a3e860181c0cf217300a3c05b5f4e580', 1798735969306481, '{"server":"file:${project}/notes/server.js","artifact":"vg1:sha256:3fea0ecdf810329a4df6004ba68f7251a3e860181c0cf217300a3c05b5f4e580","by":"nightly","reason":"Paused for the sample.","at":"2026-12-31T16:52:49.306481804Z"}');
SELECT pg_catalog.setval('public.audit_id_seq', 7, true);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT quotas_pkey PRIMARY KEY (name, span);
ALTER TABLE ONLY public.shared
    ADD CONSTRAINT shared_pkey PRIMARY KEY (kind, name, part);
CREATE INDEX approvals_by_age ON public.approvals USING btree (created);
CREATE INDEX approvals_by_expiry ON public.approvals USING btree (expires);
CREATE INDEX approvals_by_requester ON public.approvals USING btree (requester_id, expires);
CREATE INDEX audit_by_server ON public.audit USING btree (server, id);
CREATE INDEX audit_by_time ON public.audit USING btree (at);
CREATE INDEX audit_by_user ON public.audit USING btree (user_id, id);
CREATE INDEX documents_by_age ON public.documents USING btree (kind, revision);
CREATE INDEX documents_by_expiry ON public.documents USING btree (expires);
CREATE INDEX documents_by_owner ON public.documents USING btree (kind, owner, revision);
