package rest

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// Responses spell these as IBM MQ does, for the sake of scripts that grep them.
const (
	headerMessageID     = "ibm-mq-md-messageId"
	headerCorrelationID = "ibm-mq-md-correlationId"
	headerExpiry        = "ibm-mq-md-expiry"
	headerPersistence   = "ibm-mq-md-persistence"
	headerReplyTo       = "ibm-mq-md-replyTo"
	headerPriority      = "ibm-mq-md-priority"
	headerProperties    = "ibm-mq-usr"
	headerResolvedQMgr  = "ibm-mq-resolved-qmgr"
)

const (
	// correlationProperty is where JMS keeps the whole of an application's correlation id.
	correlationProperty = "jms.Cid"
	maxCorrelationChars = 256
	maxExpiryMillis     = 99_999_999_900
	// fixedPriority is that of every put before version 3.
	fixedPriority = 4
)

func (v ibmVersion) formatID(id message.ID) string {
	if v >= 3 {
		return "ID:" + id.String()
	}
	return id.String()
}

func (v ibmVersion) isApplicationID(text string) bool {
	return v >= 3 && text != "" && !strings.HasPrefix(text, "ID:")
}

// applicationCorrelID cuts or pads an application's correlation id, as JMS does.
func applicationCorrelID(text string) (id message.ID) {
	copy(id[:], text)
	return id
}

func applicationID(m *message.Message) (string, bool) {
	value, _ := m.Property(correlationProperty)
	text, _ := value.(string)
	return text, text != "" && !strings.HasPrefix(text, "ID:")
}

func (v ibmVersion) correlationID(m *message.Message) string {
	if text, ok := applicationID(m); ok && v >= 3 {
		return text
	}
	if m.CorrelID.IsZero() {
		return ""
	}
	return v.formatID(m.CorrelID)
}

// readHeaders returns the message that a put's headers describe, without its body.
func (v ibmVersion) readHeaders(header http.Header) (m *message.Message, err error) {
	for name, values := range header {
		if len(values) > 1 && strings.HasPrefix(name, "Ibm-Mq-Md-") {
			return nil, badRequest("header %.80q must be given once", strings.ToLower(name))
		}
	}
	m = message.NewText("")
	m.ReplyToQ, m.ReplyToQMgr, _ = strings.Cut(header.Get(headerReplyTo), "@")
	if m.ReplyToQ != "" {
		m.MsgType = message.TypeRequest
	}
	if m.Expiry, err = parseExpiry(header.Get(headerExpiry)); err != nil {
		return nil, err
	}
	if m.Persistence, err = parsePersistence(header.Get(headerPersistence)); err != nil {
		return nil, err
	}
	m.Priority = fixedPriority
	if v >= 3 {
		if m.Priority, err = parsePriority(header.Get(headerPriority)); err != nil {
			return nil, err
		}
		if m.Properties, err = parseProperties(strings.Join(header.Values(headerProperties), ",")); err != nil {
			return nil, withID("MQWB0302E", badRequest("%s: %w", headerProperties, err))
		}
	}
	return m, v.setCorrelation(m, header.Get(headerCorrelationID))
}

func (v ibmVersion) setCorrelation(m *message.Message, text string) (err error) {
	switch {
	case text == "":
	case !v.isApplicationID(text):
		if m.CorrelID, err = message.ParseID(text); err != nil {
			return badRequest("%s: %w", headerCorrelationID, err)
		}
	case !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxCorrelationChars:
		return badRequest("%s must be UTF-8 of at most %d characters", headerCorrelationID, maxCorrelationChars)
	default:
		m.CorrelID = applicationCorrelID(text)
		m.Properties = append(m.Properties, message.Property{Name: correlationProperty, Value: text})
	}
	return nil
}

// parseExpiry takes 0 for unlimited, as JMS does, and rounds up to tenths of a second.
func parseExpiry(text string) (int32, error) {
	if text == "" || strings.EqualFold(text, "unlimited") {
		return message.ExpiryUnlimited, nil
	}
	millis, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil || millis < 0 || millis > maxExpiryMillis:
		return 0, badRequest("%s is %.40q; use unlimited, or milliseconds up to %d", headerExpiry, text, int64(maxExpiryMillis))
	case millis == 0:
		return message.ExpiryUnlimited, nil
	}
	return int32((millis + 99) / 100), nil
}

func parsePersistence(text string) (int32, error) {
	switch strings.ToLower(text) {
	case "":
		return message.PersistenceAsQueue, nil
	case "nonpersistent":
		return message.NotPersistent, nil
	case "persistent":
		return message.Persistent, nil
	}
	return 0, badRequest("%s is %.40q; use persistent or nonPersistent", headerPersistence, text)
}

func parsePriority(text string) (int32, error) {
	if text == "" || strings.EqualFold(text, "asDestination") {
		return message.PriorityAsQueue, nil
	}
	priority, err := strconv.ParseInt(text, 10, 32)
	if err != nil || priority < 0 || priority > message.MaxPriority {
		return 0, badRequest("%s is %.40q; use 0 to 9, or asDestination", headerPriority, text)
	}
	return int32(priority), nil
}

func (v ibmVersion) writeHeaders(header http.Header, r *message.Record) {
	set := func(name, value string) {
		if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c == 0x7f }) {
			value = headerText(value)
		}
		if value != "" {
			header[name] = []string{value}
		}
	}
	set(headerMessageID, v.formatID(r.MsgID))
	set(headerCorrelationID, v.correlationID(&r.Message))
	set(headerResolvedQMgr, r.QMgr)
	set(headerExpiry, "unlimited")
	if r.Expiry != message.ExpiryUnlimited {
		set(headerExpiry, strconv.FormatInt(int64(r.Expiry)*100, 10))
	}
	set(headerPersistence, "nonPersistent")
	if r.Persistence == message.Persistent {
		set(headerPersistence, "persistent")
	}
	if r.ReplyToQ != "" {
		set(headerReplyTo, strings.TrimSuffix(r.ReplyToQ+"@"+r.ReplyToQMgr, "@"))
	}
	if v >= 3 {
		set(headerPriority, strconv.Itoa(int(r.Priority)))
		set(headerProperties, formatProperties(r.AllProperties()))
	}
}
