package mqwire

import (
	"strings"
)

// Offer is a client's initial data.
type Offer struct {
	Terms
	Channel string
	// Server has the queue manager that is wanted, what is known of its id, and the client's own product.
	Server
	Process int32
}

// The protocol levels at which a client's structures grow.
const (
	levelConnectOptions2 = 12
	levelOpenOptions2    = 12
	levelProtection      = 13
	levelConnectOptions3 = 14
	levelConnectOptions4 = 15
	levelTokens          = 17
)

// Append appends the offer. The first of a socket is always of full length, and
// later ones of the length that their level has.
func (o *Offer) Append(dst []byte, d Dialect, first bool) []byte {
	const fullLength = 240
	f := Fields{make([]byte, fullLength), d.Order}
	d.setText(f, 0, 4, "ID")
	f.SetBytes(idLevel, o.Level)
	for i, at := range capabilityPlaces {
		f.SetBytes(at, o.Capabilities[i])
	}
	f.SetInt(idSegmentSize, o.SegmentSize)
	f.SetInt(idMessageSize, o.MessageSize)
	d.setText(f, idChannel, 20, o.Channel)
	f.SetShort(idCCSID, d.CCSID)
	d.setText(f, idQMgr, nameBytes, o.QMgr)
	f.SetInt(idHeartbeat, o.Heartbeat)
	f.SetShort(idTailLength, fullLength-shortestInitialData)
	f.SetInt(idConversations, o.Conversations)
	const process, thread, trace = 136, 140, 144
	f.SetInt(process, o.Process)
	f.SetInt(thread, 1)
	f.SetInt(trace, 1)
	d.setText(f, idProduct, 12, o.Product)
	d.setText(f, idQMgrID, nameBytes, o.QMgrID)
	id := InitialData{f}
	id.onlyFirstChoice(idHeaderCoding, 2, 1)
	id.onlyFirstChoice(idMessageCoding, 16, 1)
	id.onlyFirstChoice(idProtections, 20, 2)
	if !first && o.Level < levelProtection {
		f.Data = f.Data[:idProtections]
	}
	return append(dst, f.Data...)
}

// ParseAnswer reads a server's answer to an offer. The capabilities are those that it has not refused.
func (o *Offer) ParseAnswer(f Fields, d Dialect) (Terms, Server, error) {
	const oldest = 44
	if d.Text(f, 0, 4) != "ID" || len(f.Data) < oldest {
		return Terms{}, Server{}, malformed("the answer is not a channel's initial data")
	}
	terms := InitialData{f}.Terms()
	for i, at := range capabilityPlaces {
		terms.Capabilities[i] = o.Capabilities[i] &^ f.Byte(at+1)
	}
	return terms, Server{d.Text(f, idQMgr, nameBytes), d.Text(f, idQMgrID, nameBytes), d.Text(f, idProduct, 12)}, nil
}

// AppendUserID appends what ParseUserID reads.
func (d Dialect) AppendUserID(dst []byte, user, password string) []byte {
	dst = d.appendText(d.start(dst, "UID"), strings.ToUpper(user), 12)
	return appendZeros(d.appendText(d.appendText(dst, password, 12), user, 64), 40)
}

// AppendCredentials appends what ParseCredentials reads. The user and password are as Encode gives them.
func (d Dialect) AppendCredentials(dst []byte, h Header, level byte, user, password string) []byte {
	const userAndPassword = 1
	u, p := int32(len(user)), int32(len(password))
	if dst = d.start(dst, "CAUT", userAndPassword, u, p, u, p); level >= levelTokens {
		dst = d.Order.Append(dst, 0, 0)
	}
	return appendZeros(append(append(dst, user...), password...), h.padding(int(u+p)))
}

// RefusalOf reads the body of a status segment.
func RefusalOf(f Fields) Status { return Status(f.Int(4)) }
