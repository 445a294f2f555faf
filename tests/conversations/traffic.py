"""Short ways to build conversations and to save their answers."""

from greenroom import AnswerPlace, AnswerToSave, RealConversation


def customer(text="Open on Saturday?", **fields):
    return {"role": "customer", "text": text, **fields}


def agent(text="Yes, until noon.", **fields):
    return {"role": "agent", "text": text, **fields}


def conversation(*messages, **fields):
    return RealConversation(**{"id": "c1", "messages": messages or [customer(), agent()], **fields})


def agent_with(team, *messages):
    """An agent that has had one conversation."""
    agent_id = team.agent()
    team.client.add_conversations(agent_id, [conversation(*messages)])
    return agent_id


def place(message_id="1"):
    return AnswerPlace(conversation_id="c1", message_id=message_id)


def answer(message_id="1", **fields):
    return AnswerToSave(conversation_id="c1", message_id=message_id, expectation="Gives the hours.", **fields)


def texts(messages):
    return [message.text for message in messages]
