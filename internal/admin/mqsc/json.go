package mqsc

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// JSONCommand is a command in the runCommandJSON form of IBM's REST API.
type JSONCommand struct {
	Command            string         `json:"command"`
	Qualifier          string         `json:"qualifier"`
	Name               string         `json:"name,omitempty"`
	Parameters         map[string]any `json:"parameters,omitempty"`
	ResponseParameters []string       `json:"responseParameters,omitempty"`
}

// RunJSON is Run for a command in JSON form. Names and strings keep their case, as if they were quoted.
func (s Session) RunJSON(j JSONCommand) Result {
	c, err := j.Parse()
	if err != nil {
		return failure(err)
	}
	return s.execute(c)
}

// Parse is like the function Parse. The fields become terms directly, so no value is ever read as MQSC.
func (j JSONCommand) Parse() (*Command, error) {
	terms := []term{{keyword: strings.ToUpper(j.Command)}, {keyword: strings.ToUpper(j.Qualifier)}}
	info, _ := lookupType(terms[1].keyword)
	if j.Name != "" || info.Type == catalog.TPStatus {
		terms[1].values = []string{j.Name}
	}
	rows := catalog.Attributes(info.Type)
	verb := lookupVerb(terms[0].keyword)
	if f := lookupForm(verb, info); f != nil {
		rows = append(rows, f.options...)
	}
	for _, key := range slices.Sorted(maps.Keys(j.Parameters)) {
		t, err := jsonTerm(strings.ToUpper(key), j.Parameters[key], rows)
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
	}
	for _, name := range j.ResponseParameters {
		t := term{keyword: strings.ToUpper(name)}
		if verb != "" && verb != "DISPLAY" {
			return nil, t.errorf("only display takes responseParameters")
		}
		terms = append(terms, t)
	}
	return bind(terms, standIn)
}

func jsonTerm(keyword string, value any, rows []catalog.Attribute) (term, *SyntaxError) {
	t := term{keyword: keyword}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	} else if len(items) == 0 {
		items = []any{""}
	}
	for _, item := range items {
		text, ok := jsonScalar(item)
		if !ok {
			return t, t.errorf("expected a string, a number, or a list of them")
		}
		t.values = append(t.values, text)
	}
	text := strings.Join(t.values, " ")

	if keyword == "WHERE" {
		clause, err := lex("WHERE(" + text + ")")
		if err != nil || len(clause) != 1 {
			return t, t.errorf(`expected a keyword, an operator and a value, as in "CURDEPTH GT 0"`)
		}
		return clause[0], nil
	}
	if a, negated, _ := findParameter(rows, keyword); a.Kind == catalog.Flag {
		answer, err := a.Canonical(text)
		if err != nil {
			return t, t.errorf("%s", textOf(err))
		}
		if (answer == "YES") == negated {
			return term{keyword: "NO" + a.Name}, nil
		}
		return term{keyword: a.Name}, nil
	}
	return t, nil
}

func jsonScalar(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case bool:
		if v {
			return "YES", true
		}
		return "NO", true
	}
	return "", false
}

// Response is the body with which IBM's REST API answers a command, whether or not it failed.
type Response struct {
	CommandResponse       []ResponseItem `json:"commandResponse"`
	OverallCompletionCode int            `json:"overallCompletionCode"`
	OverallReasonCode     int32          `json:"overallReasonCode"`
}

// ResponseItem is one displayed object, or the outcome of a command that displays none.
type ResponseItem struct {
	CompletionCode int            `json:"completionCode"`
	ReasonCode     int32          `json:"reasonCode"`
	Text           []string       `json:"text,omitempty"`
	Message        []string       `json:"message,omitempty"`
	Parameters     map[string]any `json:"parameters,omitempty"`
}

// TextResponse returns the answer to a runCommand request.
func (r Result) TextResponse() Response {
	return r.response(
		func(o Object) ResponseItem { return ResponseItem{Text: o.Text} },
		func(text []string) ResponseItem { return ResponseItem{Text: text} })
}

// JSONResponse returns the answer to a runCommandJSON request.
func (r Result) JSONResponse() Response {
	return r.response(
		func(o Object) ResponseItem { return ResponseItem{Parameters: o.parameters()} },
		func(text []string) ResponseItem { return ResponseItem{Message: text} })
}

func (r Result) response(ofObject func(Object) ResponseItem, ofText func([]string) ResponseItem) Response {
	var response Response
	text := r.Text
	for _, o := range r.Objects {
		response.CommandResponse = append(response.CommandResponse, ofObject(o))
		text = text[len(o.Text):]
	}
	if len(text) > 0 {
		item := ofText(text)
		item.CompletionCode, item.ReasonCode = r.Completion, int32(r.Reason)
		response.CommandResponse = append(response.CommandResponse, item)
	}
	if r.Failed() {
		response.OverallCompletionCode, response.OverallReasonCode = CompletionFailed, int32(message.ReasonCommandFailed)
	}
	return response
}

// Result turns the answer to a runCommand request back into a result, which lacks Objects.
func (r Response) Result() Result {
	result := Result{Completion: r.OverallCompletionCode, Reason: message.Reason(r.OverallReasonCode)}
	for _, item := range r.CommandResponse {
		result.Text = append(result.Text, item.Text...)
		if item.ReasonCode != 0 {
			result.Reason = message.Reason(item.ReasonCode)
		}
	}
	result.Syntax = len(result.Text) > 0 && strings.HasPrefix(result.Text[0], syntaxErrorID)
	return result
}

func (o Object) parameters() map[string]any {
	parameters := make(map[string]any, len(o.Fields))
	for _, f := range o.Fields {
		var value any = f.Value
		if n, err := strconv.Atoi(f.Value); err == nil && f.Kind == catalog.Integer {
			value = n
		} else if isList(f.Kind) {
			value = catalog.Items(f.Value)
		}
		parameters[strings.ToLower(f.Name)] = value
	}
	return parameters
}
