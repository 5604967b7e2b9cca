package conf

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// No error here quotes the text: any part of it may be a password.
var errJAASForm = errors.New(`the value must have the form org.apache.kafka.common.security.plain.PlainLoginModule required username="NAME" password="SECRET"; ` +
	"with one module, closed quotes and the final semicolon")

// jaasLogin returns the credentials in a sasl.jaas.config for PLAIN or SCRAM.
func jaasLogin(text string) (user, password string, err error) {
	module, options, err := parseJAAS(text)
	switch {
	case err != nil:
		return "", "", err
	case strings.HasSuffix(module, ".Krb5LoginModule"):
		return "", "", errors.New("GSSAPI (Krb5LoginModule) is not supported; use PlainLoginModule or ScramLoginModule")
	case module != "org.apache.kafka.common.security.plain.PlainLoginModule" && module != "org.apache.kafka.common.security.scram.ScramLoginModule":
		return "", "", errors.New("the login module is not supported; use Kafka's PlainLoginModule or ScramLoginModule, by its full name")
	case strings.EqualFold(options["tokenauth"], "true"):
		return "", "", errors.New("delegation tokens (tokenauth) are not supported; use a SCRAM user")
	case options["username"] == "" || options["password"] == "":
		return "", "", errors.New("the login module needs both a username and a password option")
	}
	return options["username"], options["password"], nil
}

// parseJAAS reads: module flag { name = value } ;
func parseJAAS(text string) (module string, options map[string]string, err error) {
	tokens, ok := jaasTokens(text)
	if !ok || len(tokens) < 3 || tokens[len(tokens)-1] != ";" ||
		!slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(tokens[1])) {
		return "", nil, errJAASForm
	}
	options = map[string]string{}
	for option := range slices.Chunk(tokens[2:len(tokens)-1], 3) {
		if len(option) != 3 || option[1] != "=" || isJAASSign(option[0]) || isJAASSign(option[2]) {
			return "", nil, errJAASForm
		}
		options[unquoteJAAS(option[0])] = unquoteJAAS(option[2])
	}
	return unquoteJAAS(tokens[0]), options, nil
}

func isJAASSign(token string) bool { return token == "=" || token == ";" }

// jaasToken matches space, a comment or, as its group, a token of Java's StreamTokenizer.
var jaasToken = regexp.MustCompile(`^(?:\s+|//.*|/\*(?s:.*?)\*/|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[=;]|[^\s=;"'/]+))`)

func jaasTokens(text string) (tokens []string, ok bool) {
	for text != "" {
		match := jaasToken.FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		if match[1] != "" {
			tokens = append(tokens, match[1])
		}
		text = text[len(match[0]):]
	}
	return tokens, true
}

var jaasEscape = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)`)

func unquoteJAAS(token string) string {
	if token[0] != '"' && token[0] != '\'' {
		return token
	}
	return jaasEscape.ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		}
		if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1]
		}
		return escape[1:]
	})
}
