// A promptfoo provider whose output is a whole chat between a simulated customer and the agent.

async function complete(model, messages) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model, messages }),
  });
  if (!response.ok) throw new Error(`The model answered with status ${response.status}`);
  return (await response.json()).choices[0].message.content;
}

const transcript = (chat) => chat.map(({ role, content }) => `${role}: ${content}`).join("\n");

export default class Simulation {
  constructor({ config }) {
    this.config = config;
  }

  id() {
    return "simulation";
  }

  async callApi(persona) {
    const { model, instructions, turns } = this.config;
    const chat = [];
    for (let turn = 0; turn < turns; turn++) {
      const brief = { role: "user", content: `${persona}\nWrite your next message.\n${transcript(chat)}` };
      chat.push({ role: "user", content: await complete("plain-customer", [brief]) });
      const answer = await complete(model, [{ role: "system", content: instructions }, ...chat]);
      chat.push({ role: "assistant", content: answer });
    }
    return { output: transcript(chat) };
  }
}
