// Package scripts has no code of its own. Its tests run the scripts in testdata,
// each on a new queue manager QM1 with a simulated disk and a clock that only the
// script moves. To run one:
//
//	go test ./mqcore/scripts -run Scripts/streaming/rule11
//
// They also run over the replicated log, where a restart or a crash is a failover.
//
// A line is a command, perhaps a name for its result, and perhaps what is expected:
//
//	DEFINE QLOCAL(ORDERS) STREAMQ(COPY) STRMQOS(MUSTDUP)
//	put ORDERS one => 2085 COPY
//	DEFINE QLOCAL(COPY)
//	put ORDERS two Priority=4 as sent
//	get COPY => two Priority=4 MsgId=${sent.MsgId}
//
// A command must succeed, unless a reason code follows the arrow. Then it must fail
// with that reason, its text must hold the words after the code, and it must leave
// every definition as it was. Otherwise the arrow is followed by fields of the
// result, as Name=value or Name!=value. A bare word is the body.
//
// # Commands
//
// QUEUE is a queue's name, or the name given to an open or a subscribe.
//
//	DEFINE, ALTER, DELETE, CLEAR, DISPLAY    MQSC, in upper case
//	open QUEUE [input] [exclusive] [shared] [output] [browse] [inquire] [qmgr=] [dynamic=] [selector=]
//	opentopic STRING [object=]
//	inquire QUEUE                            Name, Type, Depth and the attributes
//	close QUEUE [delete] [purge]
//	put QUEUE BODY [Field=] [syncpoint] [qmgr=] [keepcontext] [nostream] [deadletter]
//	    [keepidentity] [pass=QUEUE] [newcorrelid]
//	publish STRING BODY [Field=] [syncpoint] [object=]
//	get QUEUE [syncpoint] [ifpersistent] [MsgId=] [CorrelId=] [GroupId=]
//	browse QUEUE                             the first message, or a handle's next
//	holds QUEUE BODY...                      exactly these can be got, in this order
//	empty QUEUE...                           nothing can be got
//	same RESULT RESULT [except FIELD...]     two named messages are alike
//	subscribe STRING [object=] [name=] [durable] [to=] [selector=] [char]
//	    [CorrelId=] [keepcorrelid] [alter] [mustexist] [mustbenew]
//	unsubscribe QUEUE
//	commit, backout, disconnect
//	connect USER                             go on as this user; at first it is admin
//	deny USER ACCESS OBJECT                  users may do all that is not denied
//	status QUEUE                             Depth, Uncommitted, Expired, Copies, Lost
//	topic STRING                             Object, Subscriptions and the attributes
//	logged TEXT                              Count
//	advance DURATION
//	await COMMAND                            repeat it until it gives what is expected
//	restart, crash                           an orderly stop or a power cut, and a start
//	interrupt SOURCE STREAM                  cut the power at every step of a put
//	reset                                    a new queue manager
//
// # Fields of a message
//
// They are those of the JSON record, with Length for the body's size (which pads the
// body of a put) and prop.NAME for a property. An id is a word, 48 hex digits or
// "none". Report and MsgFlags are names joined by "+". An MQDLH adds DLH.*, an MQXQH
// adds XQH.*, and with either the message behind it is Inner.*. An event adds Event.*.
// A put adds TimesStored: how often the journal grew by the body's size.
package scripts
