from openai import OpenAI
from prompts import build_instructions

client = OpenAI()


def reply(policy, history):
    return client.responses.create(model="gpt-5.5", instructions=build_instructions(policy), input=history)
