package findings

import (
	"cmp"

	"lull/analyze/action"
)

// An Advice is an action whose Text and TradeOff package wording makes of Says, unless that has no key.
type Advice struct {
	action.Action
	Says Phrase
}

func toMeasure(key string, values ...any) []Advice {
	return []Advice{{action.Action{Kind: action.KindMeasure}, say(key, values...)}}
}

// toRun is for a measurement that one command makes.
func toRun(command string) []Advice {
	return []Advice{{Action: action.Action{Kind: action.KindMeasure, Text: command, Command: command}}}
}

func inProgram(key string, values ...any) []Advice {
	return []Advice{{action.Action{Kind: action.KindProgram}, say(key, values...)}}
}

// inSurroundings is for a change that is no single file. For one that is, see settings.Advise.
func inSurroundings(key string, values ...any) []Advice {
	return []Advice{{action.Action{Kind: action.KindSetting}, say(key, values...)}}
}

// savingAtMost bounds the gain of actions that have no bound yet.
func savingAtMost(share float64, actions []Advice) []Advice {
	for i := range actions {
		if actions[i].Kind != action.KindMeasure {
			actions[i].MaxGain = cmp.Or(actions[i].MaxGain, min(share, 1))
		}
	}
	return actions
}
