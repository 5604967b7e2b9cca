package rest

import (
	"net/http"

	"mqbridge/internal/admin/mqsc"
)

func listManagers(c *call) error {
	return c.sendJSON(http.StatusOK, map[string][]map[string]string{"qmgr": {{"name": c.h.manager.Name(), "state": "running"}}})
}

// runIBMCommand answers 200 for a command that fails, as IBM MQ does.
func runIBMCommand(c *call) error {
	var request struct {
		Type string `json:"type"`
		mqsc.JSONCommand
	}
	if err := c.readJSON(&request); err != nil {
		return err
	}
	switch request.Type {
	case "runCommand":
		text, _ := request.Parameters["command"].(string)
		if text == "" {
			return badRequest("runCommand needs an MQSC command in parameters.command")
		}
		return c.sendJSON(http.StatusOK, c.mqsc().Run(text).TextResponse())
	case "runCommandJSON":
		if request.Command == "" || request.Qualifier == "" {
			return badRequest(`runCommandJSON needs a command and a qualifier, such as "display" and "qlocal"`)
		}
		return c.sendJSON(http.StatusOK, c.mqsc().RunJSON(request.JSONCommand).JSONResponse())
	}
	return badRequest("type is %.40q; use runCommand or runCommandJSON", request.Type)
}
