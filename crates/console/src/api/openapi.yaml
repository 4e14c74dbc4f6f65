openapi: 3.1.0
info:
  title: vetgate gateway
  version: "1"
  description: >-
    What the console can do, under the same roles. A member sees only what is their own, and
    another's object gives the same 404 as a missing one. Replies may gain fields.
servers: [{ url: /api/v1 }]
security: [{ bearer: [] }, { session: [], csrf: [] }]

paths:
  /openapi.json:
    get:
      operationId: getDocument
      summary: This document.
      security: []
      responses:
        "200": { description: OpenAPI 3.1., content: { application/json: { schema: { type: object } } } }
  /me:
    get:
      operationId: getMe
      summary: Who is calling.
      x-role: member
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Me" } } }
        default: { $ref: "#/components/responses/Problem" }
  /approvals:
    get:
      operationId: listApprovals
      summary: The newest 500 held calls that wait for an answer.
      x-role: member
      parameters:
        - { $ref: "#/components/parameters/all" }
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: { type: object, required: [approvals], properties: { approvals: { type: array, items: { $ref: "#/components/schemas/Approval" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /approvals/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: getApproval
      summary: One held call, with its whole arguments.
      x-role: member
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Approval" } } }
        default: { $ref: "#/components/responses/Problem" }
  /approvals/{id}/votes:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: vote
      summary: Allow or deny a call. Anyone can deny their own, and allow it if it needs no approver.
      x-role: approver
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Ballot" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Approval" } } }
        default: { $ref: "#/components/responses/Problem" }
  /servers:
    get:
      operationId: listServers
      summary: The inventory, 50 to a page.
      x-role: member
      parameters:
        - { $ref: "#/components/parameters/q" }
        - { $ref: "#/components/parameters/state" }
        - { $ref: "#/components/parameters/tier" }
        - { $ref: "#/components/parameters/page" }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Inventory" } } }
        default: { $ref: "#/components/responses/Problem" }
  /servers/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: getServer
      summary: A server, its tools and the list of its sheets.
      x-role: member
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Server" } } }
        default: { $ref: "#/components/responses/Problem" }
  /servers/{name}/sheets/{number}:
    parameters:
      - { $ref: "#/components/parameters/name" }
      - { $ref: "#/components/parameters/number" }
    get:
      operationId: getSheet
      summary: A signed sheet.
      x-role: viewer
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Sheet" } } }
        default: { $ref: "#/components/responses/Problem" }
  /servers/{name}/diff:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: getDiff
      summary: How two sheets differ, word by word.
      x-role: viewer
      parameters:
        - { $ref: "#/components/parameters/from" }
        - { $ref: "#/components/parameters/to" }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Diff" } } }
        default: { $ref: "#/components/responses/Problem" }
  /servers/{name}/revocation:
    parameters: [{ $ref: "#/components/parameters/name" }]
    post:
      operationId: revoke
      summary: Stop this server's code on every replica.
      x-role: admin
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Reason" } } }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: lift
      summary: Lift that revocation.
      x-role: admin
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /discoveries:
    post:
      operationId: reportShadows
      summary: Report one machine's shadow servers.
      x-role: member
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Discovery" } } }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /submissions:
    get:
      operationId: listSubmissions
      summary: The 1,000 that changed last.
      x-role: member
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: { type: object, required: [submissions], properties: { submissions: { type: array, items: { $ref: "#/components/schemas/Submission" } } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: submit
      summary: Ask for a server.
      x-role: member
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewSubmission" } } }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
        default: { $ref: "#/components/responses/Problem" }
  /submissions/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: getSubmission
      summary: A submission, with its unsigned sheet.
      x-role: member
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
        default: { $ref: "#/components/responses/Problem" }
  /submissions/{id}/review:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: startReview
      summary: Start its review.
      x-role: approver
      responses:
        "202":
          description: Begun
          content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
        default: { $ref: "#/components/responses/Problem" }
  /submissions/{id}/triage:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: triage
      summary: Triage a finding.
      x-role: approver
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Triage" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
        default: { $ref: "#/components/responses/Problem" }
  /submissions/{id}/grades:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: grade
      summary: Grade a step.
      x-role: approver
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Grade" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
        default: { $ref: "#/components/responses/Problem" }
  /submissions/{id}/close:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: closeSubmission
      summary: Decline it. Its submitter can withdraw it.
      x-role: approver
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Reason" } } }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /audit:
    get:
      operationId: searchAudit
      summary: Search the audit log, newest first.
      x-role: member
      parameters:
        - { $ref: "#/components/parameters/q" }
        - { $ref: "#/components/parameters/user" }
        - { $ref: "#/components/parameters/server" }
        - { $ref: "#/components/parameters/tool" }
        - { $ref: "#/components/parameters/event" }
        - { $ref: "#/components/parameters/decision" }
        - { $ref: "#/components/parameters/since" }
        - { $ref: "#/components/parameters/until" }
        - { $ref: "#/components/parameters/before" }
        - { $ref: "#/components/parameters/after" }
        - { $ref: "#/components/parameters/limit" }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Records" } } }
        default: { $ref: "#/components/responses/Problem" }
  /audit.jsonl:
    get:
      operationId: exportAuditLines
      summary: Every record that fits, oldest first, as JSON lines.
      x-role: member
      parameters:
        - { $ref: "#/components/parameters/q" }
        - { $ref: "#/components/parameters/user" }
        - { $ref: "#/components/parameters/server" }
        - { $ref: "#/components/parameters/tool" }
        - { $ref: "#/components/parameters/event" }
        - { $ref: "#/components/parameters/decision" }
        - { $ref: "#/components/parameters/since" }
        - { $ref: "#/components/parameters/until" }
        - { $ref: "#/components/parameters/before" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200": { description: OK, content: { application/jsonl: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /audit.csv:
    get:
      operationId: exportAuditCsv
      summary: The same as CSV, in which no cell is a formula.
      x-role: member
      parameters:
        - { $ref: "#/components/parameters/q" }
        - { $ref: "#/components/parameters/user" }
        - { $ref: "#/components/parameters/server" }
        - { $ref: "#/components/parameters/tool" }
        - { $ref: "#/components/parameters/event" }
        - { $ref: "#/components/parameters/decision" }
        - { $ref: "#/components/parameters/since" }
        - { $ref: "#/components/parameters/until" }
        - { $ref: "#/components/parameters/before" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200": { description: OK, content: { text/csv: { schema: { type: string } } } }
        default: { $ref: "#/components/responses/Problem" }
  /usage:
    get:
      operationId: getUsage
      summary: Calls by day, and by meter, publisher, server, tool or user.
      x-role: viewer
      parameters:
        - { $ref: "#/components/parameters/by" }
        - { $ref: "#/components/parameters/days" }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Usage" } } }
        default: { $ref: "#/components/responses/Problem" }
  /keys:
    get:
      operationId: listKeys
      summary: The API keys.
      x-role: admin
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: { type: object, required: [keys], properties: { keys: { type: array, items: { $ref: "#/components/schemas/Key" } } } }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: issueKey
      summary: Issue a key. Only this reply holds its secret.
      x-role: admin
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewKey" } } }
      responses:
        "201":
          description: Created
          content: { application/json: { schema: { $ref: "#/components/schemas/Key" } } }
        default: { $ref: "#/components/responses/Problem" }
  /keys/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    delete:
      operationId: removeKey
      summary: Remove a key.
      x-role: admin
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /connections:
    get:
      operationId: listConnections
      summary: The caller's logins to servers.
      x-role: member
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Connections" } } }
        default: { $ref: "#/components/responses/Problem" }
  /connections/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    delete:
      operationId: disconnect
      summary: Forget one of them.
      x-role: member
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /marks:
    get:
      operationId: listMarks
      summary: Flow marks.
      x-role: member
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: { type: object, required: [marks], properties: { marks: { type: array, items: { $ref: "#/components/schemas/Mark" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /marks/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    delete:
      operationId: clearMarks
      summary: Clear the marks of the user with this id.
      x-role: admin
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Problem" }
  /policy/explain:
    post:
      operationId: explainPolicy
      summary: Why policy decides a call as it does.
      x-role: viewer
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Question" } } }
      responses:
        "200":
          description: OK
          content: { application/json: { schema: { $ref: "#/components/schemas/Explanation" } } }
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: "An API key, or an access token for the gateway's origin." }
    session: { type: apiKey, in: cookie, name: __Host-vetgate-session, description: "Over http, vetgate-session." }
    csrf: { type: apiKey, in: header, name: X-CSRF-Token, description: "The csrf of /me. GET does without it." }
  responses:
    Problem:
      description: 400, 401, 403, 404, 409, 429 or 503.
      content: { application/json: { schema: { $ref: "#/components/schemas/Problem" } } }
  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }
    name: { name: name, in: path, required: true, schema: { type: string } }
    number: { name: number, in: path, required: true, schema: { type: integer } }
    all: { name: all, in: query, schema: { type: boolean }, description: "Also those that are answered or have expired." }
    q: { name: q, in: query, schema: { type: string }, description: "Text to look for." }
    state: { name: state, in: query, schema: { type: string }, description: "A state, or unserved, or stale." }
    tier: { name: tier, in: query, schema: { type: string } }
    page: { name: page, in: query, schema: { type: integer }, description: "From 1." }
    from: { name: from, in: query, required: true, schema: { type: integer }, description: "A sheet's number." }
    to: { name: to, in: query, required: true, schema: { type: integer }, description: "A sheet's number." }
    user: { name: user, in: query, schema: { type: string }, description: "A principal's name." }
    server: { name: server, in: query, schema: { type: string } }
    tool: { name: tool, in: query, schema: { type: string } }
    event: { name: event, in: query, schema: { type: string } }
    decision: { name: decision, in: query, schema: { type: string } }
    since: { name: since, in: query, schema: { type: string }, description: "A date or a time." }
    until: { name: until, in: query, schema: { type: string }, description: "A last date, or an exclusive time." }
    before: { name: before, in: query, schema: { type: integer }, description: "Only lower ids." }
    after: { name: after, in: query, schema: { type: integer }, description: "Only higher ids, oldest first." }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
    by: { name: by, in: query, schema: { enum: [meter, publisher, server, tool, user], default: publisher } }
    days: { name: days, in: query, schema: { type: integer, minimum: 1, maximum: 366, default: 30 } }
  schemas:
    Sheet: { type: object, description: "What vetgate review --format json prints." }
    Problem:
      type: object
      required: [error, error_description]
      properties:
        error: { type: string }
        error_description: { type: string }
    Principal:
      type: object
      required: [id, name, groups, role, kind]
      properties:
        id: { type: string }
        name: { type: string }
        groups: { type: array, items: { type: string } }
        role: { enum: [member, viewer, approver, admin] }
        kind: { enum: [person, machine] }
    Person:
      type: object
      required: [id, name]
      properties:
        id: { type: string }
        name: { type: string }
    Me:
      type: object
      required: [principal, csrf, reloadProblem]
      properties:
        principal: { $ref: "#/components/schemas/Principal" }
        csrf: { type: [string, "null"], description: "Only with the session cookie." }
        reloadProblem: { type: [string, "null"], description: "For admins: why the changed files are not in force." }
    Reason:
      type: object
      required: [reason]
      properties:
        reason: { type: string, minLength: 1, maxLength: 2000 }
    Ballot:
      type: object
      required: [allow]
      properties:
        allow: { type: boolean }
        comment: { type: string, maxLength: 2000 }
    Vote:
      type: object
      required: [by, allows, comment, at]
      properties:
        by: { $ref: "#/components/schemas/Principal" }
        allows: { type: boolean }
        comment: { type: string }
        at: { type: string, format: date-time }
    Approval:
      type: object
      required: [id, requester, call, votes, state, created, expires, needed, mayDeny, cannotAllow]
      properties:
        id: { type: string }
        requester: { $ref: "#/components/schemas/Principal" }
        call: { type: object, description: "The server's name and identity, tool, risk, reason and arguments." }
        votes: { type: array, items: { $ref: "#/components/schemas/Vote" } }
        state: { enum: [pending, allowed, denied, expired, used] }
        created: { type: string, format: date-time }
        expires: { type: string, format: date-time }
        needed: { type: integer }
        mayDeny: { type: boolean }
        cannotAllow: { type: [string, "null"], description: "Why the caller cannot allow it." }
    Listed:
      type: object
      required: [name, id, version, state, publisher, tier, verdict, regradeBy, isOverdue, staleTier, seenOn, seenCount]
      properties:
        name: { type: string }
        id: { type: [string, "null"], description: "Its purl or URL." }
        version: { type: [string, "null"] }
        state: { type: string, description: "served, revoked, stopped, shadow, unconfined, broken, or a word of vetgate status." }
        publisher: { type: [string, "null"] }
        tier: { type: [string, "null"] }
        verdict: { enum: [CONNECT, REMEDIATE, REJECT, null] }
        regradeBy: { type: [string, "null"] }
        isOverdue: { type: boolean }
        staleTier: { type: [string, "null"], description: "Why its tier is due for another look." }
        seenOn: { type: array, items: { type: string } }
        seenCount: { type: integer, description: "In how many places, which may be more than seenOn names." }
    Counts:
      type: object
      required: [served, unserved, stale, shadow, unlisted]
      properties:
        served: { type: integer }
        unserved: { type: integer }
        stale: { type: integer }
        shadow: { type: integer }
        unlisted: { type: integer, description: "Sightings of further shadow servers, past the limit of the list." }
    Inventory:
      type: object
      required: [servers, total, page, pages, counts]
      properties:
        servers: { type: array, items: { $ref: "#/components/schemas/Listed" } }
        total: { type: integer }
        page: { type: integer }
        pages: { type: integer }
        counts: { $ref: "#/components/schemas/Counts" }
    Edition:
      type: object
      required: [number, code, verdict, date, signer, admits]
      properties:
        number: { type: integer }
        code: { type: string }
        verdict: { enum: [CONNECT, REMEDIATE, REJECT, null] }
        date: { type: string }
        signer: { type: string }
        admits: { type: boolean }
    Revocation:
      type: object
      required: [server, artifact, by, reason, at]
      properties:
        server: { type: string }
        artifact: { type: string }
        by: { type: string }
        reason: { type: string }
        at: { type: string, format: date-time }
    Server:
      type: object
      required: [name, id, version, state, publisher, tier, verdict, regradeBy, isOverdue, staleTier, seenOn, seenCount, endpoint, refusal, revocation, tools, sheets]
      properties:
        name: { type: string }
        id: { type: [string, "null"], description: "Its purl or URL." }
        version: { type: [string, "null"] }
        state: { type: string, description: "served, revoked, stopped, shadow, unconfined, broken, or a word of vetgate status." }
        publisher: { type: [string, "null"] }
        tier: { type: [string, "null"] }
        verdict: { enum: [CONNECT, REMEDIATE, REJECT, null] }
        regradeBy: { type: [string, "null"] }
        isOverdue: { type: boolean }
        staleTier: { type: [string, "null"], description: "Why its tier is due for another look." }
        seenOn: { type: array, items: { type: string } }
        seenCount: { type: integer, description: "In how many places, which may be more than seenOn names." }
        endpoint: { type: string }
        refusal: { type: [string, "null"], description: "Why nobody can use it now." }
        revocation: { oneOf: [{ $ref: "#/components/schemas/Revocation" }, { type: "null" }] }
        tools: { type: array, items: { type: object } }
        sheets: { type: array, items: { $ref: "#/components/schemas/Edition" } }
    ChangedFact:
      type: object
      required: [label, before, after]
      properties:
        label: { type: string }
        before: { type: array, items: { type: string } }
        after: { type: array, items: { type: string } }
    Stretch:
      type: object
      required: [same, removed, added]
      properties:
        same: { type: string }
        removed: { type: string }
        added: { type: string }
    Place:
      type: object
      required: [pointer, words]
      properties:
        pointer: { type: string }
        words: { type: array, items: { $ref: "#/components/schemas/Stretch" } }
    ChangedItem:
      type: object
      required: [change, kind, name, places]
      properties:
        change: { enum: [new, gone, changed] }
        kind: { type: string }
        name: { type: string }
        places: { type: array, items: { $ref: "#/components/schemas/Place" } }
    Diff:
      type: object
      required: [from, to, facts, changes]
      properties:
        from: { type: string }
        to: { type: string }
        facts: { type: array, items: { $ref: "#/components/schemas/ChangedFact" } }
        changes: { type: array, items: { $ref: "#/components/schemas/ChangedItem" } }
    Shadow:
      type: object
      required: [name, client]
      properties:
        name: { type: string }
        client: { type: string }
        id: { type: [string, "null"] }
        version: { type: [string, "null"] }
        tier: { type: [string, "null"] }
    Discovery:
      type: object
      required: [machine, servers]
      properties:
        machine: { type: string }
        servers: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Shadow" } }
    NewSubmission:
      type: object
      required: [name, server, reason]
      properties:
        name: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$" }
        server: { type: string, description: "An npx or uvx command, or an https URL." }
        reason: { type: string, minLength: 1, maxLength: 2000 }
    Submission:
      type: object
      required: [id, name, server, reason, submitter, created, reviewer, state, verdict, note, servedAs]
      properties:
        id: { type: string }
        name: { type: string }
        server: { type: string }
        reason: { type: string }
        submitter: { $ref: "#/components/schemas/Person" }
        created: { type: string, format: date-time }
        reviewer: { oneOf: [{ $ref: "#/components/schemas/Person" }, { type: "null" }] }
        state: { enum: [waiting, reviewing, failed, graded, served, closed] }
        verdict: { enum: [CONNECT, REMEDIATE, REJECT, null] }
        note: { type: [string, "null"], description: "Why it failed, or was closed." }
        servedAs: { type: [string, "null"] }
        sheet: { oneOf: [{ $ref: "#/components/schemas/Sheet" }, { type: "null" }] }
        commands: { type: [string, "null"], description: "For approvers: the shell commands that sign it." }
    Triage:
      type: object
      required: [finding, outcome, evidence]
      properties:
        finding: { type: string, description: "Its whole id." }
        outcome: { enum: [false-alarm, confirmed, mitigated] }
        evidence: { type: string, minLength: 1, maxLength: 2000 }
    Grade:
      type: object
      required: [step, judges, grade, evidence]
      properties:
        step: { type: integer, minimum: 1, maximum: 7 }
        judges: { type: string, description: "That of the step in the sheet that was read." }
        grade: { enum: [PASS, FAIL, N/A] }
        evidence: { type: string, minLength: 1, maxLength: 2000 }
        fix: { type: string, description: "With FAIL: what would close it locally." }
    Record:
      type: object
      required: [id, at, user, userName, about, event]
      properties:
        id: { type: integer }
        at: { type: string, format: date-time }
        user: { type: string }
        userName: { type: string }
        about: { type: object, description: "The server's name, identity, subject, publisher, tier and meter." }
        event: { type: object, description: "The event, decision, item, reason, risk and arguments." }
    Records:
      type: object
      required: [records, next]
      properties:
        records: { type: array, items: { $ref: "#/components/schemas/Record" } }
        next: { type: [integer, "null"], description: "The next before, or the next after if that was given." }
    Tally:
      type: object
      required: [key, label, allowed, refused]
      properties:
        key: { type: string }
        label: { type: string }
        allowed: { type: integer }
        refused: { type: integer }
    Usage:
      type: object
      required: [days, rows]
      properties:
        days: { type: array, items: { $ref: "#/components/schemas/Tally" } }
        rows: { type: array, items: { $ref: "#/components/schemas/Tally" } }
    NewKey:
      type: object
      required: [name, role, days]
      properties:
        name: { type: string }
        role: { enum: [member, viewer, approver, admin] }
        days: { type: integer, minimum: 1, maximum: 366 }
        groups: { type: array, items: { type: string } }
    Key:
      type: object
      required: [id, name, role, groups, createdBy, created, expires, hasExpired]
      properties:
        id: { type: string }
        name: { type: string }
        role: { enum: [member, viewer, approver, admin] }
        groups: { type: array, items: { type: string } }
        createdBy: { type: string }
        created: { type: string, format: date-time }
        expires: { type: string, format: date-time }
        hasExpired: { type: boolean }
        secret: { type: string }
    Connection:
      type: object
      required: [server, issuer, scopes, clients, connectedAt, ended]
      properties:
        server: { type: string }
        issuer: { type: string }
        scopes: { type: array, items: { type: string } }
        clients: { type: array, items: { type: string } }
        connectedAt: { type: string, format: date-time }
        ended: { type: boolean }
    Connections:
      type: object
      required: [connections, available]
      properties:
        connections: { type: array, items: { $ref: "#/components/schemas/Connection" } }
        available: { type: array, items: { type: string } }
    Mark:
      type: object
      required: [user, kind, source, at]
      properties:
        user: { type: string }
        kind: { type: string }
        source: { type: string }
        at: { type: string, format: date-time }
    Question:
      type: object
      required: [server, tool]
      properties:
        server: { type: string }
        tool: { type: string }
        arguments: { type: object }
        principal: { $ref: "#/components/schemas/Principal" }
    Explanation:
      type: object
      required: [decision, rules, facts]
      properties:
        decision: { type: object, description: "Its outcome is allow, approvers or deny." }
        rules: { type: array, items: { type: object } }
        facts: { type: object }
