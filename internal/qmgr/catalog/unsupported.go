package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Unsupported is a setting that restricts access, protects data or changes a result in IBM MQ, and cannot here.
// No command may bring one into force. Earlier releases stored them, so whatever serves an object must check too.
type Unsupported struct {
	Keyword, Value string
	// Advice says why it cannot work, and what to do instead.
	Advice string
}

func (u Unsupported) Error() string {
	return fmt.Sprintf("%s(%s) is not supported: %s", u.Keyword, u.Value, u.Advice)
}

// A limitation names the values of an attribute that are unsupported.
type limitation struct {
	keyword string
	// refuses is given a value other than the default. If it is nil, all those are unsupported.
	refuses func(value string) bool
	advice  string
}

func only(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func exit(keyword, instead string) limitation {
	return limitation{keyword, nil, fmt.Sprintf("exits are never run; set %s(' '), and %s", keyword, instead)}
}

const (
	useUsersFile = "passwords are checked only against this server's users; add them with `bridge user add`, and "
	useAddresses = "host names are never looked up; remove it, and give IP addresses such as '192.0.2.*'"
	useCipher    = ", and name an approved cipher in each channel's SSLCIPH"
	useTLS       = "protect the channel with SSLCIPH"
)

var limitations = map[Type][]limitation{
	QMgr: {
		{"SSLCRLNL", nil, "revocation is never checked; set SSLCRLNL(' '), and refuse a certificate with SET CHLAUTH TYPE(SSLPEERMAP) USERSRC(NOACCESS)"},
		{"CERTVPOL", only("RFC5280"), "there is one way to validate certificates; set CERTVPOL(ANY)"},
		{"SSLFIPS", nil, "TLS cannot be kept to certified cryptography; set SSLFIPS(NO)" + useCipher},
		{"SUITEB", nil, "TLS cannot be kept to Suite B; set SUITEB(NONE)" + useCipher},
		{"PSMODE", only("DISABLED"), "publish/subscribe is always on; set PSMODE(ENABLED), and PUB(DISABLED) SUB(DISABLED) on the topics"},
	},
	AuthInfo: {
		{"AUTHTYPE", only("IDPWLDAP"), useUsersFile + "let the queue manager's CONNAUTH name an AUTHINFO of AUTHTYPE(IDPWOS)"},
		{"AUTHENMD", nil, useUsersFile + "set AUTHENMD(OS)"},
	},
	Channel: {
		exit("SCYEXIT", "say who may connect with passwords and SET CHLAUTH"),
		exit("SENDEXIT", useTLS),
		exit("RCVEXIT", useTLS),
		exit("MSGEXIT", useTLS),
		exit("MREXIT", "retry with MRRTY and MRTMR"),
		{"PUTAUT", only("CTX", "ALTMCA"), "only the channel's user is checked, never a message's; set PUTAUT(DEF), and limit that user with SET AUTHREC"},
		{"SPLPROT", nil, "messages are never signed or encrypted; set SPLPROT(PASSTHRU), and " + useTLS},
		{"CONVERT", nil, "a sender never converts messages; set CONVERT(NO), and let the application get with MQGMO_CONVERT"},
		{"PROPCTL", only("NONE"), "a sender never removes properties; set PROPCTL(ALL), and PROPCTL(NONE) on the queue at the other end"},
	},
	ChlAuth: {
		{"ADDRESS", isHostName, useAddresses},
		{"ADDRLIST", isHostName, useAddresses},
	},
	Topic: {
		{"MCAST", only("ONLY"), "there is no multicast; set MCAST(DISABLED), and SUB(DISABLED) to keep subscribers out"},
	},
	Sub: {
		{"EXPIRY", nil, "subscriptions never expire; set EXPIRY(UNLIMITED), and end it with DELETE SUB"},
		{"PUBAPPID", nil, "publications get no ApplIdentityData; set PUBAPPID(' '), and tell them apart by DESTCORL"},
		{"PUBPRTY", nil, "a publication keeps its priority; set PUBPRTY(ASPUB)"},
		{"REQONLY", nil, "every publication is delivered, as none is retained; set REQONLY(NO)"},
		{"SUBLEVEL", nil, "publications cannot be intercepted; set SUBLEVEL(1)"},
	},
}

// HasUnsupportedValues reports whether some values of an attribute are refused on an object that is in use.
func HasUnsupportedValues(t Type, keyword string) bool {
	return slices.ContainsFunc(limitations[t], func(l limitation) bool { return l.keyword == keyword })
}

// UnsupportedIn returns the unsupported settings of a definition, on a queue manager with the attributes qmgr.
// An object that nothing uses has none.
func UnsupportedIn(t Type, name string, attrs, qmgr map[string]string) []Unsupported {
	if !inUse(t, name, attrs, qmgr) {
		return nil
	}
	var found []Unsupported
	for _, l := range limitations[t] {
		a, _ := Lookup(t, l.keyword)
		values := []string{attrs[l.keyword]}
		if a.Kind == Texts {
			values = Items(attrs[l.keyword])
		}
		for _, value := range values {
			if value != "" && value != a.Default && (l.refuses == nil || l.refuses(value)) {
				found = append(found, Unsupported{l.keyword, value, l.advice})
			}
		}
	}
	return found
}

func inUse(t Type, name string, attrs, qmgr map[string]string) bool {
	switch t {
	case AuthInfo:
		return name == qmgr["CONNAUTH"]
	case Channel:
		return channelTypeWorks(attrs["CHLTYPE"])
	case ChlAuth:
		return qmgr["CHLAUTH"] != "DISABLED" && restricts(attrs)
	}
	return true
}

// IsChannelTemplate reports whether a channel is one of those from which others inherit.
func IsChannelTemplate(name string) bool {
	return strings.HasPrefix(name, "SYSTEM.DEF.") || strings.HasPrefix(name, "SYSTEM.AUTO.")
}

func channelTypeWorks(channelType string) bool {
	return channelType == "SVRCONN" || channelType == "SDR" || channelType == "RCVR"
}

// restricts reports whether a channel rule can leave a caller with less than it would have without the rule.
func restricts(rule map[string]string) bool {
	switch {
	case rule["TYPE"] == "BLOCKADDR" || rule["USERSRC"] == "NOACCESS":
		return rule["WARN"] != "YES"
	case rule["USERSRC"] == "CHANNEL":
		return rule["CHCKCLNT"] != "ASQMGR"
	}
	return true
}
