"""A chat between the simulated customer and the agent."""

from greenroom_common.api.tests import Persona
from greenroom_common.models.calls import ModelFailed
from greenroom_executor.domain import customer
from greenroom_executor.domain.customer import Move
from greenroom_executor.domain.replies import CaseFailed
from greenroom_executor.domain.stand_ins import customer_turn
from greenroom_executor.replying import Replier
from greenroom_executor.scene import Scene


async def simulate(scene: Scene, replier: Replier, persona: Persona, customer_model: str) -> None:
    progress = scene.progress
    while True:
        if progress.turns and progress.turns[-1].role == "customer":
            await replier.reply()
            progress.ending = progress.ending or customer.ending_after_reply(progress.turns, persona.max_turns)
            if progress.ending:
                return
        elif persona.first_message and not progress.turns:
            progress.add_customer_turn(*customer_turn(persona.first_message, []))
            continue
        else:
            move = await _next_move(scene, persona, customer_model)
            progress.ending = move.ending
            if not move.message:
                return
            # A last message is still delivered: it may be the "yes" that the agent was waiting for.
            progress.add_customer_turn(*customer_turn(move.message, progress.turns))
            scene.tab.look_ahead()
        await scene.journal.save_step()


async def _next_move(scene: Scene, persona: Persona, model: str) -> Move:
    progress = scene.progress
    for second_try in (False, True):
        call = customer.customer_call(persona, progress.turns, model, scene.reply_seconds, roomy=second_try)
        try:
            async with scene.journal.interruptible():
                reply = await scene.tab.complete(scene.call_key(f"customer{second_try + 1}"), "customer", call)
        except ModelFailed as error:
            raise CaseFailed.of_customer(error) from None
        progress.customer_usage += reply.usage
        if move := customer.read_move(reply, opening=not progress.turns):
            return move
    if not progress.turns:
        raise CaseFailed("customer_failed", "The simulated customer wrote no first message, in two tries.")
    return Move("", "customer_silent")
