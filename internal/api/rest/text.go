package rest

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"mqbridge/mqcore/message"
)

const (
	// textBodyBytes leaves room for the longest RFH2 headers, and text to show behind them.
	textBodyBytes = 2 << 20
	// longestCharacter is in bytes, in any code page.
	longestCharacter = 4
)

// convertText answers with the text in a message's data, which the request
// carries. The console shows messages so, whether from a queue or an archive.
func convertText(c *call) error {
	m := message.New(nil)
	m.Format = cmp.Or(c.query.Get("format"), message.FormatString)
	ccsid, err := c.intParam("ccsid", message.CCSIDUTF8, math.MinInt32, math.MaxInt32)
	if err != nil {
		return err
	}
	encoding, err := c.intParam("encoding", message.EncodingLittleEndian, math.MinInt32, math.MaxInt32)
	if err != nil {
		return err
	}
	m.CCSID, m.Encoding = int32(ccsid), int32(encoding)
	length, err := c.intParam("length", 0, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	if m.Body, err = c.readBody(textBodyBytes); err != nil {
		return err
	}
	p := m.ApplicationData()
	text, err := payloadText(p)
	// The start of a longer body may end within a character.
	for cut := 1; err != nil && length > len(m.Body) && cut < longestCharacter && len(p.Data) > 0; cut++ {
		p.Data = p.Data[:len(p.Data)-1]
		text, err = payloadText(p)
	}
	if err != nil {
		return refuse(http.StatusUnprocessableEntity, "%w", err)
	}
	return c.send(http.StatusOK, contentTypeText, []byte(text))
}

// payloadText converts only what is declared to be text.
func payloadText(p message.Payload) (string, error) {
	if strings.TrimRight(p.Format, " \x00") != message.FormatString {
		return "", message.Errorf(message.ReasonFormatError, "its format is %q", p.Format)
	}
	return p.Text()
}
