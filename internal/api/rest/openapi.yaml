openapi: 3.1.0
info:
  title: mqbridge
  version: "1"
  description: |
    Put, get and browse messages, and operate a queue manager and its sinks.
    A query parameter that is unknown, blank or repeated is refused.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: /api/v1
security:
  - basic: []
  - cookie: []
  - {}
paths:
  /queues/{queue}/messages:
    post:
      operationId: putMessage
      summary: Put the body as one message
      description: |
        Each of a record's `headers` may be given as `MQ-` and its name, such as `MQ-CorrelId`, and
        its `properties` as JSON in `MQ-Properties`. The message is persistent unless `MQ-Persistence`
        says otherwise or the queue is temporary. Without `MQ-Format`, a UTF-8 body with a text, JSON, XML or form type is MQSTR.
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/inUnit"
        - $ref: "#/components/parameters/keepContext"
        - $ref: "#/components/parameters/key"
      requestBody:
        description: Up to 100 MiB.
        content: {"*/*": {}}
      responses:
        "201": {$ref: "#/components/responses/Put"}
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/messages/next:
    parameters:
      - $ref: "#/components/parameters/queue"
      - $ref: "#/components/parameters/msgId"
      - $ref: "#/components/parameters/correlId"
      - $ref: "#/components/parameters/groupId"
      - $ref: "#/components/parameters/wait"
    get:
      operationId: browseMessage
      summary: Return the first selected message, and leave it
      responses:
        "200": {$ref: "#/components/responses/Message"}
        "204": {description: There is none.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: getMessage
      summary: Remove and return the first selected message
      description: Outside a unit, the removal is committed just before the last byte of the response is sent.
      parameters:
        - $ref: "#/components/parameters/inUnit"
      responses:
        "200": {$ref: "#/components/responses/Message"}
        "204": {description: There is none.}
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/records:
    parameters:
      - $ref: "#/components/parameters/queue"
    post:
      operationId: putRecords
      summary: Put a batch of records, all or none
      description: A record without `Persistence` is persistent, unless the queue is temporary.
      parameters:
        - $ref: "#/components/parameters/inUnit"
        - $ref: "#/components/parameters/keepContext"
        - $ref: "#/components/parameters/key"
      requestBody:
        required: true
        description: One record a line; up to 10,000 records and 256 MiB.
        content:
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/Record"}
      responses:
        "201": {$ref: "#/components/responses/Put"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: browseRecords
      summary: Stream the selected messages, and leave them
      description: After a failure midway, the last line is an error and the connection is broken off.
      parameters:
        - $ref: "#/components/parameters/msgId"
        - $ref: "#/components/parameters/correlId"
        - $ref: "#/components/parameters/groupId"
        - $ref: "#/components/parameters/wait"
        - {name: count, in: query, description: The most to return; all by default., schema: {type: integer, minimum: 1}}
      responses:
        "200": {$ref: "#/components/responses/Records"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: getRecords
      summary: Remove and return selected messages
      description: It waits only for the first, and stops once it has 4 MiB. Outside a unit, the removal is committed just before the last byte of the response is sent.
      parameters:
        - $ref: "#/components/parameters/msgId"
        - $ref: "#/components/parameters/correlId"
        - $ref: "#/components/parameters/groupId"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/inUnit"
        - {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1}}
      responses:
        "200": {$ref: "#/components/responses/Records"}
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/tail:
    get:
      operationId: tail
      summary: Stream the messages that arrive from now on, and take none
      parameters:
        - $ref: "#/components/parameters/queue"
        - {name: selector, in: query, description: A JMS selector., schema: {type: string}}
      responses:
        "200":
          description: A line for each record or gap, until the caller leaves. An error is a last line.
          content:
            application/x-ndjson:
              schema:
                anyOf: [{$ref: "#/components/schemas/Record"}, {$ref: "#/components/schemas/Missed"}]
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/move:
    post:
      operationId: move
      summary: Move the selected messages to another queue, with their ids and context, in one unit of work
      description: It needs the rights to get from the one and to put to the other. If any message is refused, none moves.
      parameters:
        - $ref: "#/components/parameters/queue"
        - {name: to, in: query, required: true, description: The queue to put them to., schema: {type: string}}
        - $ref: "#/components/parameters/msgId"
        - $ref: "#/components/parameters/correlId"
        - $ref: "#/components/parameters/groupId"
        - {name: selector, in: query, description: A JMS selector., schema: {type: string}}
        - {name: count, in: query, description: The most to move; never over half of MAXUMSGS., schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/key"
      responses:
        "200":
          description: The moves are committed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MoveResult"}
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/requeue:
    post:
      operationId: requeue
      summary: Move dead letters to where they were bound, in one unit of work
      description: Only for admin. A message that cannot be moved stays, and is counted.
      parameters:
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/msgId"
        - {name: to, in: query, description: The queue to move them all to instead., schema: {type: string}}
        - {name: count, in: query, description: The most to move; never over half of MAXUMSGS., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The moves are committed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RequeueResult"}
        default: {$ref: "#/components/responses/Error"}
  /queues/{queue}/lost-copies/acknowledge:
    post:
      operationId: acknowledgeLostCopies
      summary: Acknowledge the copies that a source has lost for one reason
      description: Only for admin. Copies lost since the status showed that total stay unacknowledged, so a retry is safe.
      parameters:
        - $ref: "#/components/parameters/queue"
        - {name: reason, in: query, required: true, schema: {type: integer}}
        - {name: total, in: query, required: true, description: The total that the status showed., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The acknowledgement is stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LostCopies"}
        default: {$ref: "#/components/responses/Error"}
  /topics/{topic}/messages:
    post:
      operationId: publishMessage
      summary: Publish the body as one message
      description: The headers are those of putMessage. It succeeds even if nobody subscribes.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/inUnit"
        - $ref: "#/components/parameters/keepContext"
        - $ref: "#/components/parameters/key"
      requestBody:
        description: Up to 100 MiB.
        content: {"*/*": {}}
      responses:
        "201": {$ref: "#/components/responses/Put"}
        default: {$ref: "#/components/responses/Error"}
  /topics/{topic}/records:
    post:
      operationId: publishRecords
      summary: Publish a batch of records, all or none
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/inUnit"
        - $ref: "#/components/parameters/keepContext"
        - $ref: "#/components/parameters/key"
      requestBody:
        required: true
        description: One record a line; up to 10,000 records and 256 MiB.
        content:
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/Record"}
      responses:
        "201": {$ref: "#/components/responses/Put"}
        default: {$ref: "#/components/responses/Error"}
  /replay:
    post:
      operationId: replay
      summary: Put the archived records that their destinations neither hold nor have had from a replay
      description: >-
        Only for admin. Records are put in order, with their context, and their ids are committed with them, so the
        request is safe to repeat. The first put + skipped records are settled; send the rest again.
      parameters:
        - {name: to, in: query, description: The queue for all of them; by default each one's SourceQueue., schema: {type: string}}
        - {name: stream, in: query, description: Let a queue with STREAMQ copy them., schema: {type: boolean}}
        - {name: repeat, in: query, description: The id of a repeat. Only what that has put is skipped., schema: {type: string}}
        - {name: count, in: query, description: The most to put., schema: {type: integer, minimum: 1, maximum: 10000}}
        - {name: dryRun, in: query, description: Count and store nothing., schema: {type: boolean}}
        - {name: run, in: query, description: The id of a run. Without one the request is a run of its own., schema: {type: string, maxLength: 128}}
        - {name: selection, in: query, description: "Where the records are from, for the server's log.", schema: {type: string}}
      requestBody:
        description: Up to 10,000 records, one a line, each with an id.
        content: {application/x-ndjson: {}}
      responses:
        "200":
          description: What was put is committed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ReplayResult"}
        default: {$ref: "#/components/responses/Error"}
  /replay/runs/{run}:
    post:
      operationId: beginRun
      summary: Begin a replay of several requests, under a random id
      description: Only for admin. What is on a queue now counts as still queued for the whole run, even if a consumer then takes it.
      parameters:
        - {name: run, in: path, required: true, schema: {type: string, maxLength: 128}}
      responses:
        "204": {description: It has begun.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: endRun
      summary: End a run
      description: Only for admin. A run also ends at a restart, after an idle hour, or as the idlest of more than 16.
      parameters:
        - {name: run, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Error"}
  /replay/repeats:
    post:
      operationId: beginRepeat
      summary: Begin to replay records a further time, or resume doing so
      description: Only for admin.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RepeatRequest"}
      responses:
        "200":
          description: The repeat.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Repeat"}
        default: {$ref: "#/components/responses/Error"}
  /replay/repeats/{repeat}:
    delete:
      operationId: finishRepeat
      summary: Forget a repeat, so that its names begin a new one
      description: Only for admin.
      parameters:
        - {name: repeat, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Error"}
  /units:
    post:
      operationId: beginUnit
      summary: Begin a unit of work
      responses:
        "201":
          description: The unit, which only its user can use.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Unit"}
        default: {$ref: "#/components/responses/Error"}
  /units/{unit}/touch:
    post:
      operationId: touchUnit
      summary: Keep a unit from being backed out as idle
      parameters:
        - $ref: "#/components/parameters/unit"
      responses:
        "204": {description: The unit is open.}
        default: {$ref: "#/components/responses/Error"}
  /units/{unit}/commit:
    post:
      operationId: commitUnit
      summary: Commit and end a unit
      parameters:
        - $ref: "#/components/parameters/unit"
        - $ref: "#/components/parameters/key"
      responses:
        "204": {description: The commit is durable.}
        default: {$ref: "#/components/responses/Error"}
  /units/{unit}/backout:
    post:
      operationId: backOutUnit
      summary: Back out and end a unit
      parameters:
        - $ref: "#/components/parameters/unit"
      responses:
        "204": {description: Its puts and gets are undone.}
        default: {$ref: "#/components/responses/Error"}
  /mqsc:
    post:
      operationId: runMQSC
      summary: Run one MQSC command
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string, examples: [DISPLAY QLOCAL(DEV.*) CURDEPTH]}
      responses:
        "200":
          description: The command's outcome, which may be a failure.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/MQSCResult"}
        default: {$ref: "#/components/responses/Error"}
  /status:
    get:
      operationId: showStatus
      summary: Show queues, lost copies, sinks, storage and replication
      description: A standby answers this too, with no queues or sinks. It refuses every other operation with 503.
      responses:
        "200":
          description: What the user may display.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Error"}
  /search:
    get:
      operationId: search
      summary: Find messages by id, on queues and in archives
      description: Takes one of msgId, correlId and id. Archives are searched only for admin. A third search at once gets 429.
      parameters:
        - {$ref: "#/components/parameters/msgId"}
        - {$ref: "#/components/parameters/correlId"}
        - {name: id, in: query, description: A MsgId or a CorrelId., schema: {$ref: "#/components/schemas/ID"}}
        - {name: since, in: query, description: Put at or after this time., schema: {type: string, examples: ["2026-12-25T09:30:00Z", 2h]}}
        - {name: until, in: query, description: Put before this time., schema: {type: string}}
      responses:
        "200":
          description: What was found, and what was not searched.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SearchResult"}
        default: {$ref: "#/components/responses/Error"}
  /text:
    post:
      operationId: convertText
      summary: Convert the text in a message's data to UTF-8
      description: The body is the data, of up to 2 MiB, with any MQDLH, MQXQH and RFH2 headers. Data that is not text gets 422. Nothing is stored.
      parameters:
        - {name: format, in: query, schema: {type: string, default: MQSTR}}
        - {name: ccsid, in: query, schema: {type: integer, default: 1208}}
        - {name: encoding, in: query, schema: {type: integer, default: 546}}
        - {name: length, in: query, description: "The length of all the data, if only its start is sent. A character that the cut splits is left out.", schema: {type: integer}}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: The text.
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Error"}
  /drain:
    post:
      operationId: drain
      summary: Wait until the sinks have delivered what is queued now, and sealed their files
      description: Only for admin. A sink that fails to is still 200, with `drained` false.
      parameters:
        - {name: timeout, in: query, description: "How long to wait, up to 24h.", schema: {type: string, default: 10m}}
        - {name: run, in: query, description: "The text of server.run in a data folder. Any other folder's server answers 409.", schema: {type: string}}
      responses:
        "200":
          description: How each sink fared.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DrainResult"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/pause:
    post:
      operationId: pauseSink
      summary: Stop a sink until it is resumed
      parameters:
        - $ref: "#/components/parameters/sink"
      responses:
        "200": {$ref: "#/components/responses/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/resume:
    post:
      operationId: resumeSink
      summary: End a pause, or try again now
      parameters:
        - $ref: "#/components/parameters/sink"
      responses:
        "200": {$ref: "#/components/responses/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/next:
    get:
      operationId: showNextMessage
      summary: Name the message at which a sink is blocked, or the next of a paused one
      parameters:
        - $ref: "#/components/parameters/sink"
      responses:
        "200":
          description: The message that a skip would take.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NextMessage"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/skip:
    post:
      operationId: skipSink
      summary: Discard or move the message at which a sink is stopped
      parameters:
        - $ref: "#/components/parameters/sink"
        - {name: message, in: query, required: true, description: "As showNextMessage names it. If it is not the sink's next, the answer is 409.", schema: {type: string}}
        - {name: to, in: query, description: A queue that takes the message as a dead letter., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/reset:
    post:
      operationId: resetSink
      summary: Give a sink a new identity; unsettled messages may repeat
      description: With a batch in doubt, the sink must be paused or halted.
      parameters:
        - $ref: "#/components/parameters/sink"
      responses:
        "200": {$ref: "#/components/responses/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /sinks/{sink}/remove:
    post:
      operationId: removeSink
      summary: Forget a stopped sink, and give up its messages
      parameters:
        - $ref: "#/components/parameters/sink"
      responses:
        "200": {$ref: "#/components/responses/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: describe
      summary: Return this description
      security: []
      responses:
        "200":
          description: The description.
          content: {application/yaml: {}}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    cookie: {type: apiKey, in: cookie, name: LtpaToken2, description: From POST /ibmmq/rest/v3/login.}
  parameters:
    queue: {name: queue, in: path, required: true, schema: {type: string}}
    topic: {name: topic, in: path, required: true, description: A topic string., schema: {type: string}}
    unit: {name: unit, in: path, required: true, schema: {type: string}}
    sink: {name: sink, in: path, required: true, schema: {type: string}}
    inUnit: {name: unit, in: query, description: The unit of work to join., schema: {type: string}}
    msgId: {name: msgId, in: query, schema: {$ref: "#/components/schemas/ID"}}
    correlId: {name: correlId, in: query, schema: {$ref: "#/components/schemas/ID"}}
    groupId: {name: groupId, in: query, schema: {$ref: "#/components/schemas/ID"}}
    wait:
      name: wait
      in: query
      description: How long to wait for a message, up to 24h.
      schema: {type: string, examples: [500ms, 30s]}
    keepContext:
      name: keepContext
      in: query
      description: Keep the user, application and time of each message that has a PutTime. Only for admin.
      schema: {type: boolean, default: false}
    key:
      name: Idempotency-Key
      in: header
      description: Makes the request safe to repeat. With a different request it gives 422, and after a restart 410 if it put non-persistent messages. Not for a put in a unit.
      schema: {type: string, minLength: 1, maxLength: 255}
  responses:
    Put:
      description: The messages are committed, or are in the unit of work.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/PutResult"}
    Message:
      description: The body as stored, with the rest of the record in `MQ-` headers.
      content: {text/plain: {}, application/octet-stream: {}}
    Records:
      description: One record a line; empty if there are none.
      content:
        application/x-ndjson:
          schema: {$ref: "#/components/schemas/Record"}
    Sink:
      description: What was done, in words.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/SinkResult"}
    Error:
      description: The request failed, or its outcome is unknown.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {$ref: "#/components/schemas/Error"}
  schemas:
    ID: {type: string, pattern: "^(ID:)?[0-9a-fA-F]{48}$"}
    Record:
      type: object
      properties:
        id: {type: string, description: Unique among stored messages; ignored by a put.}
        version: {type: integer, description: Absent from a record that version 1 can hold.}
        replayOf: {type: string, description: The id of the archived record that a replayed message came from; ignored by a put.}
        moves: {type: integer, description: "How often the message, or a copy's original, has been moved; ignored by a put."}
        masked: {type: boolean}
        original: {type: object, description: "Expires and Report of a stream copy's original; ignored by a put."}
        headers: {type: object, description: "The descriptor's fields, such as MsgId, CorrelId and Persistence."}
        headersBase64: {type: object, description: The exact bytes of text fields that are not UTF-8.}
        properties:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              type: {enum: [string, boolean, int8, int16, int32, int64, float32, float64, bytes, "null"]}
              value: {}
              valueBase64: {type: string, contentEncoding: base64}
              explicit: {type: boolean}
        bodyHeadersBase64: {type: string, contentEncoding: base64, description: The MQ headers in front of the application's data.}
        body: {type: string, description: The application's text.}
        bodyBase64: {type: string, contentEncoding: base64, description: "The application's data, if it is not text."}
        bodyExactBase64: {type: string, contentEncoding: base64, description: The bytes that were converted to give body.}
    Error:
      type: object
      required: [message, outcome]
      properties:
        message: {type: string}
        reason: {type: integer, description: The MQI reason code.}
        reasonName: {type: string}
        outcome: {enum: [failed, unknown], description: "After failed, nothing was stored or removed."}
        record: {type: integer, description: "The position, from 1, of the record at fault."}
        standby: {type: boolean, description: "The server does not lead, or is cut off from NATS, and did not try the request. Send it to the leader."}
    PutResult:
      type: object
      required: [count]
      properties:
        count: {type: integer}
        msgIds: {type: array, items: {type: string}, description: Absent when a batch of more than 10 is replayed.}
        replayed: {type: boolean, description: An earlier request with the key did the work.}
    MoveResult:
      type: object
      required: [moved, more]
      properties:
        moved: {type: integer}
        more: {type: boolean, description: Selected messages may be left that did not fit in the unit of work.}
    NextMessage:
      type: object
      required: [message, msgId]
      properties:
        message: {type: string, description: The name by which to skip it.}
        msgId: {$ref: "#/components/schemas/ID"}
    RequeueResult:
      type: object
      required: [moved, left, more]
      properties:
        moved: {type: object, additionalProperties: {type: integer}, description: Counts by destination.}
        left: {type: object, additionalProperties: {type: integer}, description: "Counts of what could not be moved, by cause."}
        more: {type: boolean, description: A limit was reached before the end of the queue.}
    ReplayResult:
      type: object
      required: [put, skipped, queued, expired, masked, queues, store]
      properties:
        put: {type: integer}
        skipped: {type: integer, description: "Records that had been replayed before, and those of the next three counts."}
        queued: {type: integer, description: Records whose message is still on the queue.}
        expired: {type: integer, description: Records whose original has no life left.}
        masked: {type: integer, description: "Masked records, if no queue was named with to."}
        queues: {type: object, additionalProperties: {type: integer}, description: The puts by destination.}
        refusal: {$ref: "#/components/schemas/Error"}
        store: {type: string, description: Identifies the data folder that keeps the progress.}
    RepeatRequest:
      type: object
      required: [names]
      properties:
        names: {type: array, minItems: 1, maxItems: 8, items: {type: string, maxLength: 128}, description: An unfinished repeat with any of them is resumed.}
        dryRun: {type: boolean, description: Store nothing.}
    Repeat:
      type: object
      required: [id, begun, resumed]
      properties:
        id: {type: string}
        begun: {type: string, format: date-time}
        resumed: {type: boolean}
    Unit:
      type: object
      required: [id, idleSeconds]
      properties:
        id: {type: string}
        idleSeconds: {type: number}
    MQSCResult:
      type: object
      required: [completion, reason, text]
      properties:
        completion: {type: integer, description: "0, or 2 if the command failed."}
        reason: {type: integer}
        syntax: {type: boolean}
        text: {type: array, items: {type: string}}
    Status:
      type: object
      required: [qmgr, ready, queues, sinks, storage, dropped]
      properties:
        qmgr: {type: string}
        version: {type: string}
        ready: {type: boolean}
        problem: {type: string}
        queues: {type: array, items: {$ref: "#/components/schemas/QueueStatus"}}
        sinks: {type: array, items: {$ref: "#/components/schemas/SinkStatus"}}
        channels: {type: array, items: {$ref: "#/components/schemas/ChannelStatus"}}
        storage: {$ref: "#/components/schemas/Storage"}
        lostCopies: {type: array, items: {$ref: "#/components/schemas/LostCopies"}, description: Those that nobody has acknowledged.}
        dropped: {type: integer, description: "Reports, events and publications that had nowhere to go."}
        replication: {$ref: "#/components/schemas/Replication"}
    Replication:
      type: object
      description: Absent for a server on one disk.
      required: [role, instance, epoch, lagRecords, lagBytes, connected, takeovers, stream, streamBytes]
      properties:
        role: {enum: [leader, standby]}
        instance: {type: string}
        leader: {type: string, description: "The instance that leads, if one is known to."}
        epoch: {type: integer, description: Grows at each failover.}
        lagRecords: {type: integer, description: The stream's records that this standby lacks.}
        lagBytes: {type: integer}
        connected: {type: boolean, description: A NATS server is in reach.}
        trouble: {type: string, description: What keeps this instance from following or leading.}
        warnings: {type: array, items: {type: string}}
        standbys: {type: array, items: {$ref: "#/components/schemas/Standby"}, description: Those that the leader hears from.}
        takeovers: {type: integer, description: The times that this process has become the leader.}
        stream: {type: string}
        streamBytes: {type: integer}
    Standby:
      type: object
      required: [instance, lagRecords, lagBytes]
      properties:
        instance: {type: string}
        lagRecords: {type: integer}
        lagBytes: {type: integer}
    ChannelStatus:
      type: object
      required: [name, type, state, backlog, inDoubt, lastSequence, messages, batches]
      properties:
        name: {type: string}
        type: {type: string, enum: [SDR, RCVR]}
        state: {type: string, description: "The STATUS of DISPLAY CHSTATUS, in lower case."}
        problem: {type: string}
        connName: {type: string}
        remoteQmgr: {type: string}
        xmitQueue: {type: string}
        backlog: {type: integer}
        inDoubt: {type: boolean}
        lastSequence: {type: integer}
        messages: {type: integer}
        batches: {type: integer}
        lastMessage: {type: string, format: date-time}
    QueueStatus:
      type: object
      required: [name, type, depth, maxDepth, uncommitted, inputHandles, outputHandles, puts, gets, expired, copies]
      properties:
        name: {type: string}
        type: {enum: [local, transmission]}
        depth: {type: integer}
        maxDepth: {type: integer}
        uncommitted: {type: integer}
        inputHandles: {type: integer}
        outputHandles: {type: integer}
        streamQueue: {type: string}
        streamQoS: {type: string}
        streamRoute: {$ref: "#/components/schemas/StreamRoute"}
        puts: {type: integer}
        gets: {type: integer}
        expired: {type: integer}
        copies: {type: integer}
        lostCopies: {type: array, items: {$ref: "#/components/schemas/LostCopies"}}
        lastPut: {type: string, format: date-time}
        lastGet: {type: string, format: date-time}
        oldestPut: {type: string, format: date-time}
        sinks: {type: array, items: {type: string}}
    StreamRoute:
      type: object
      description: Where a stream queue that is not a local queue leads.
      required: [type]
      properties:
        type: {enum: [alias, topic, remote, broken]}
        queues: {type: array, items: {type: string}, description: "The local queues that may get a copy, and that the user may display."}
        topic: {type: string}
        remoteQueue: {type: string}
        remoteQmgr: {type: string}
        problem: {type: string, description: Why it is broken.}
    LostCopies:
      type: object
      required: [queue, reason, reasonName, count, total]
      properties:
        queue: {type: string, description: "The source, which may have been deleted since."}
        reason: {type: integer}
        reasonName: {type: string}
        count: {type: integer, description: How many of the total nobody has acknowledged.}
        total: {type: integer, description: It never falls.}
    SinkStatus:
      type: object
      required: [name, queue, state, backlog, delivered, deadLettered, skipped, filtered, overflowed, expired, nonPersistent, lostAtStop]
      properties:
        name: {type: string}
        from: {type: string, description: "The other queue manager that the queue is on, and its addresses."}
        kind: {type: string}
        queue: {type: string}
        state: {enum: [running, retrying, blocked, halted, paused, unconfigured]}
        problem: {type: string}
        nextStep: {type: string}
        since: {type: string, format: date-time}
        backlog: {type: integer}
        oldestPut: {type: string, format: date-time}
        delivered: {type: integer}
        deadLettered: {type: integer}
        skipped: {type: integer}
        filtered: {type: integer, description: Not selected or not sampled.}
        overflowed: {type: integer, description: Skipped under maxBacklog.}
        expired: {type: integer}
        nonPersistent: {type: integer}
        lostAtStop: {type: integer}
    Storage:
      type: object
      required: [diskBytes, liveBytes, appendedBytes, syncs, full]
      properties:
        diskBytes: {type: integer}
        liveBytes: {type: integer}
        appendedBytes: {type: integer}
        syncs: {type: integer}
        full: {type: boolean}
    SearchResult:
      type: object
      required: [matches, incomplete]
      properties:
        matches: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Match"}}
        incomplete: {type: array, items: {type: string}, description: "What was not searched, and why. Empty if everything was."}
    Match:
      type: object
      required: [record, bodyBytes]
      properties:
        queue: {type: string, description: The queue that holds the message.}
        archive: {type: string, description: "Or else, the sink whose archive holds it."}
        file: {type: string, description: The path within that archive.}
        record: {$ref: "#/components/schemas/Record"}
        bodyBytes: {type: integer, description: The length of the whole body.}
        truncated: {type: boolean, description: The record has only the first 16 KiB of the body.}
    DrainResult:
      type: object
      required: [drained, sinks]
      properties:
        drained: {type: boolean, description: "There are sinks, none has a problem, and there are no lostCopies."}
        lostCopies: {type: array, items: {$ref: "#/components/schemas/LostCopies"}, description: Those that nobody has acknowledged.}
        sinks: {type: array, items: {$ref: "#/components/schemas/DrainedSink"}}
    DrainedSink:
      type: object
      required: [name, delivered, deadLettered, filtered]
      properties:
        name: {type: string}
        delivered: {type: integer}
        deadLettered: {type: integer}
        filtered: {type: integer}
        problem: {type: string}
    Missed:
      type: object
      required: [missed]
      properties:
        missed: {type: integer, description: How many messages the reader was too slow for.}
    SinkResult:
      type: object
      required: [message]
      properties:
        message: {type: string}
