package record

import (
	"regexp"
	"strconv"
	"strings"
)

// router is RegexRouter. A connector has one topic, so it runs once.
type router struct {
	whole, first *regexp.Regexp
	template     string
}

func newRouter(s settings) (r router, ok bool) {
	pattern := s.required("regex")
	var err error
	if r.first, err = regexp.Compile(pattern); err == nil {
		r.whole, err = regexp.Compile(`^(?:` + pattern + `)$`)
	}
	if err != nil {
		s.refuse("regex", "%v; look-around, back-references and possessive quantifiers are not supported", err)
		return r, false
	}
	if r.template, ok = expandTemplate(s.required("replacement"), r.first); !ok {
		s.refuse("replacement", `it has a $ that names no group of the regex, or ends in \`)
	}
	return r, ok
}

// route replaces the first match, which need not be the whole topic, if the whole topic matches.
func (r router) route(topic string) string {
	if !r.whole.MatchString(topic) {
		return topic
	}
	match := r.first.FindStringSubmatchIndex(topic)
	return topic[:match[0]] + string(r.first.ExpandString(nil, r.template, topic, match)) + topic[match[1]:]
}

var replacementToken = regexp.MustCompile(`(?s)\\.?|\$(?:\{\w+\}|\d*)`)

// expandTemplate rewrites Java's replacement for Regexp.Expand. In Java "$1_x" is
// group 1 and "_x", and "$12" is group 1 and "2" unless there are twelve groups.
func expandTemplate(replacement string, re *regexp.Regexp) (template string, ok bool) {
	ok = true
	template = replacementToken.ReplaceAllStringFunc(replacement, func(token string) string {
		rest := token[1:]
		switch {
		case rest == "":
		case token[0] == '\\':
			return strings.ReplaceAll(rest, "$", "$$")
		case rest[0] == '{':
			if re.SubexpIndex(strings.Trim(rest, "{}")) >= 0 {
				return token
			}
		default:
			for end := len(rest); end > 0; end-- {
				if group, err := strconv.Atoi(rest[:end]); err == nil && group <= re.NumSubexp() {
					return "${" + strconv.Itoa(group) + "}" + rest[end:]
				}
			}
		}
		ok = false
		return ""
	})
	return template, ok
}
